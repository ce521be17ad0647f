// The files of a diff: each is fetched as it comes near the screen, and can be folded and marked.

import { get } from "./api.js";
import { all, announce, on, one, parsed } from "./dom.js";
import { node, setViewed, viewed } from "./drafts.js";

const ROW_PIXELS = 19;
const known = new WeakSet();
const nearing = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && fill(entry.target)),
  { rootMargin: "1500px" },
);

/** Puts what a gap, or the button for more files, stands for in its place. */
export async function fill(gap) {
  const button = one("button", gap) ?? gap;
  if (button.disabled) return;
  nearing.unobserve(gap);
  const hadFocus = button === document.activeElement;
  const { old, new: now } = gap.closest(".diff").dataset;
  const { rows, start = rows, oldStart = 0, count = 0 } = gap.dataset;
  const file = gap.closest(".file")?.dataset.file;
  const path = file === undefined ? "files" : count ? "context" : "file";
  button.disabled = true;
  try {
    const place = { node: node(), old, new: now, file: file ?? 0, start, old_start: oldStart, count };
    const parts = parsed((await get(path, place)).html);
    gap.replaceWith(...parts);
    announce("shown");
    if (hadFocus) (parts[0].closest("table") ?? one(".fold", parts[0])).focus({ preventScroll: true });
    return parts;
  } catch (error) {
    Object.assign(button, { disabled: false, textContent: `${error.message} Press to try again.` });
  }
}

const identity = (file) => `${file.dataset.blob} ${file.dataset.path}`;

function fold(file, isFolded) {
  one(".body", file).hidden = isFolded;
  one(".fold", file).setAttribute("aria-expanded", !isFolded);
}

function countViewed() {
  for (const diff of all(".diff")) {
    const count = all(".viewed:checked", diff).length;
    one(".viewed-count", diff).textContent = count ? `${count} viewed` : "";
  }
}

function prepare() {
  const marked = node() ? viewed() : new Set();
  for (const file of all(".file").filter((each) => !known.has(each))) {
    known.add(file);
    if (marked.has(identity(file))) fold(file, (one(".viewed", file).checked = true));
    const waiting = one("[data-rows]", file); // it takes about the room that its rows will
    if (waiting) waiting.style.height = `${Math.min(Number(file.dataset.lines), 1500) * ROW_PIXELS}px`;
  }
  for (const gap of all("[data-rows], .more-files").filter((each) => !known.has(each))) {
    known.add(gap);
    nearing.observe(gap);
  }
  countViewed();
}

/** The file that has the focus, or else the first that is on the screen. */
function current() {
  const isOnScreen = (file) => {
    const { top, bottom } = file.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const focused = document.activeElement.closest(".file");
  return focused && isOnScreen(focused) ? focused : all(".file").find(isOnScreen);
}

export function stepToFile(step) {
  const files = all(".file");
  const from = current();
  const isNewHere = !from || !from.contains(document.activeElement);
  const file = isNewHere ? (from ?? files[0]) : files[files.indexOf(from) + step];
  if (file) goTo(file);
}

function goTo(file) {
  (one(".body:not([hidden]) table", file) ?? one(".fold", file)).focus({ preventScroll: true });
  file.scrollIntoView();
}

export function toggleViewed() {
  const file = current();
  if (!file) return;
  one(".viewed", file).click();
  one(".fold", file).focus({ preventScroll: true });
  if (one(".viewed", file).checked) stepToFile(1);
}

document.addEventListener("shown", prepare);
on("click", ".gap, .more-files", fill);
on("click", "[data-go-to]", async (link) => {
  const diff = link.closest(".diff");
  const wanted = () => one(`[data-file="${link.dataset.goTo}"]`, diff);
  while (!wanted() && (await fill(one(".more-files", diff))));
  if (wanted()) goTo(wanted());
});
on("click", ".fold", (button) => fold(button.closest(".file"), button.ariaExpanded === "true"));
on("change", ".viewed", (box) => {
  const file = box.closest(".file");
  setViewed(identity(file), box.checked);
  fold(file, box.checked);
  countViewed();
  if (file.getBoundingClientRect().top < 0) file.scrollIntoView();
});
