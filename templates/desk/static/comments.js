// Selecting lines, with the mouse or the keys, and the comments on them.

import { all, on, one } from "./dom.js";
import { changeDraft, draft, dropComment } from "./drafts.js";
import { fill } from "./files.js";

const MOST_QUOTED_LINES = 30;
let anchor; // the row at which the selection began
let cursor; // and the one at which it ends
let isDragging = false;

const rowsOf = (table) => all("tr.line, tr.gap", table);
const numberOf = (row, isOnRemoved) => Number(row.cells[isOnRemoved ? 0 : 1].textContent);

function select(row, extend = false) {
  const rows = rowsOf(row.closest("table"));
  if (!extend || !rows.includes(anchor)) anchor = row;
  cursor = row;
  const [from, to] = [rows.indexOf(anchor), rows.indexOf(row)].sort((a, b) => a - b);
  for (const each of all("tr.selected")) each.classList.remove("selected");
  for (const each of rows.slice(from, to + 1)) each.classList.add("selected");
}

export function commentOnSelection() {
  const selected = all("tr.line.selected");
  if (!selected.length || !one("#retry")) return;
  const isOnRemoved = selected.every((row) => row.matches(".removed"));
  const rows = selected.filter((row) => numberOf(row, isOnRemoved));
  const file = rows[0].closest(".file").dataset;
  const place = {
    path: isOnRemoved ? file.oldPath : file.path,
    first: numberOf(rows[0], isOnRemoved),
    last: numberOf(rows.at(-1), isOnRemoved),
    is_on_removed: isOnRemoved,
    blob: isOnRemoved ? file.oldBlob : file.blob,
  };
  const id = JSON.stringify(place);
  const lines = rows.slice(0, MOST_QUOTED_LINES).map((row) => row.cells[2].textContent.slice(0, 300));
  const variant = Number(rows[0].closest(".diff").dataset.variant);
  changeDraft((changed) => {
    changed.comments = changed.comments.filter((each) => each.text.trim());
    if (!changed.comments.some((each) => each.id === id)) {
      changed.comments.push({ id, ...place, quote: lines.join("\n"), text: "" });
    }
    changed.variant = variant || changed.variant;
  });
  one("textarea", all("tr.comment").find((row) => row.dataset.id === id)).focus();
}

export function placeOf({ path, first, last, is_on_removed: isOnRemoved }) {
  return `${path}:${first}${last > first ? `-${last}` : ""}${isOnRemoved ? " (removed lines)" : ""}`;
}

/** Puts each draft under its lines. One on an older text of the file is only in the answer's list. */
function showComments() {
  const comments = one("#retry") ? draft().comments : [];
  const boxes = new Map(all("tr.comment").map((row) => [row.dataset.id, row]));
  for (const row of all(".commented")) row.classList.remove("commented");
  for (const comment of comments) {
    const { path, blob, first, last, is_on_removed: isOnRemoved } = comment;
    const isItsFile = ({ dataset: file }) =>
      isOnRemoved ? file.oldBlob === blob && file.oldPath === path : file.blob === blob && file.path === path;
    const file = all(".file").find(isItsFile);
    const lines = file ? all("tr.line", file).filter((row) => numberOf(row, isOnRemoved)) : [];
    if (!lines.length) continue;
    const upToIt = lines.filter((row) => numberOf(row, isOnRemoved) <= last);
    for (const row of upToIt) if (numberOf(row, isOnRemoved) >= first) row.classList.add("commented");
    const box = boxes.get(comment.id) ?? one("#comment-row").content.firstElementChild.cloneNode(true);
    boxes.delete((box.dataset.id = comment.id));
    if (box.contains(document.activeElement)) continue;
    one("label span", box).textContent = `Comment on ${placeOf(comment)}`;
    one("textarea", box).value = comment.text;
    if (!box.isConnected) (upToIt.at(-1) ?? lines[0]).after(box);
  }
  for (const gone of boxes.values()) gone.remove();
}

function leave(box, isDeleted) {
  box.closest("table").focus({ preventScroll: true });
  if (isDeleted || !one("textarea", box).value.trim()) dropComment(box.dataset.id);
}

for (const name of ["shown", "drafted"]) document.addEventListener(name, showComments);
on("input", "tr.comment", (box, { target }) =>
  changeDraft((changed) => {
    for (const each of changed.comments) if (each.id === box.dataset.id) each.text = target.value;
  }),
);
on("click", "[data-comment]", (button) => leave(button.closest("tr"), button.dataset.comment === "delete"));
on("keydown", "tr.comment textarea", (box, event) => {
  if (event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey))) {
    leave(box.closest("tr"), false);
  }
});

// A drag over the numbers selects lines. A drag over the text selects text, to be copied.
on("mousedown", "tr.line td", (cell, event) => {
  if (event.button || (cell.cellIndex === 2 && !event.shiftKey)) return;
  event.preventDefault();
  isDragging = true;
  select(cell.parentElement, event.shiftKey);
});
on("mouseover", "tr.line", (row) => {
  if (isDragging && row.closest("table").contains(anchor)) select(row, true);
});
document.addEventListener("mouseup", () => {
  if (isDragging) commentOnSelection();
  isDragging = false;
});
on("click", "tr.line td:last-child", (cell, event) => {
  if (event.shiftKey || !getSelection().isCollapsed) return;
  select(cell.parentElement);
  commentOnSelection();
});

on("keydown", ".file table", async (table, event) => {
  if (event.target !== table) return;
  const rows = rowsOf(table);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const row = rows.includes(cursor) ? rows[rows.indexOf(cursor) + step] : rows[0];
    if (row) select(row, event.shiftKey);
    row?.scrollIntoView({ block: "nearest" });
  } else if (event.key === "Enter" && rows.includes(cursor)) {
    event.preventDefault();
    if (cursor.matches(".gap")) select((await fill(cursor))?.[0] ?? cursor);
    else commentOnSelection();
  }
});
