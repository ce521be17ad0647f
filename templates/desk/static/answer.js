// The answer: its note, its comments and its buttons.

import { post } from "./api.js";
import { placeOf } from "./comments.js";
import { all, made, on, one, toast } from "./dom.js";
import { changeDraft, draft, dropComment, forgetter, node } from "./drafts.js";
import { go } from "./page.js";

const written = () => draft().comments.filter((each) => each.text.trim());
const hint = (text) => (one("#hint").textContent = text);
let warnedOf; // the button that has been pressed once, though there are comments that it would drop

function showDraft() {
  if (!one("#answer")) return;
  const { note, variant } = draft();
  const comments = written();
  if (one("#note").value !== note) one("#note").value = note;
  if (one(`#variant-${variant}`)) one(`#variant-${variant}`).checked = true;
  one("#drafts").hidden = !comments.length;
  one("#drafts summary").textContent =
    `${comments.length} comment${comments.length > 1 ? "s go" : " goes"} to the Builder with Retry`;
  const line = (comment) => {
    const button = made("button", { type: "button", className: "link" }, "Delete");
    button.onclick = () => dropComment(comment.id);
    return made("li", {}, made("code", {}, placeOf(comment)), ` ${comment.text} `, button);
  };
  one("#drafts ul").replaceChildren(...comments.map(line));
}

/** Why this answer is not sent yet, if it is not. */
function objection(button, { note, variant }, comments) {
  const isReceipt = one("#answer").hasAttribute("data-receipt");
  if (isReceipt && one("#variants") && !variant && button.value !== "block") {
    one("#variant-1").focus();
    return "Pick a variant first.";
  }
  if (isReceipt && button.value === "retry" && !note.trim() && !comments.length) {
    one("#note").focus();
    return "Say what to change: write a note, or click a line to comment on it.";
  }
  if (button.value !== "retry" && comments.length && warnedOf !== button) {
    warnedOf = button;
    return `Only Retry sends your comments. Press again to ${button.value} and drop them.`;
  }
}

async function send(button) {
  const [now, comments, forget] = [draft(), written(), forgetter()];
  if (hint(objection(button, now, comments) ?? "")) return;
  const { gate, seen } = one("#answer").dataset;
  const variant = one("#variants") ? now.variant : 0;
  const buttons = all("#answer > div button");
  for (const each of buttons) each.disabled = true;
  try {
    const values = { node: node(), gate, seen, answer: button.value, note: now.note, variant, comments };
    const { said, next } = await post("answer", values);
    forget();
    toast(said);
    await go(next);
  } catch (error) {
    for (const each of buttons) each.disabled = false;
    hint(`Not recorded. ${error.message}`);
  }
}

/** A key only moves to the button at first, so that a stray one answers nothing. */
export function press(answer) {
  const button = one(`#${answer}`);
  if (!button) return;
  if (answer === "retry") {
    one("#note").focus();
    hint("Ctrl+Enter sends it back.");
  } else if (document.activeElement === button) {
    button.click();
  } else {
    button.focus();
    hint(`Press ${answer[0]} again, or Enter, to ${answer}.`);
  }
}

for (const name of ["shown", "drafted"]) document.addEventListener(name, showDraft);
on("click", "#answer > div button", send);
on("input", "#note", (box) => changeDraft((changed) => (changed.note = box.value)));
on("change", "#variants input", (box) => changeDraft((changed) => (changed.variant = Number(box.value))));
on("keydown", "#note", (_, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("#retry")?.click();
  if (event.key === "Escape") one("main").focus({ preventScroll: true });
});
