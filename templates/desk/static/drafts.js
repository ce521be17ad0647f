// What a person has typed or marked and not sent. It is in the browser's storage, by node.

import { announce, one } from "./dom.js";
import { project } from "./page.js";

export const node = () => one("#heading")?.dataset.node;

const keyOf = (what) => `${what}:${project}:${node()}`;
const draftKey = () => keyOf(`draft-${one("#answer")?.dataset.gate}`);
const stored = (key) => JSON.parse(localStorage.getItem(key)) ?? {};

export const draft = () => ({ note: "", variant: 0, comments: [], ...stored(draftKey()) });

export function changeDraft(change) {
  const changed = draft();
  change(changed);
  localStorage.setItem(draftKey(), JSON.stringify(changed));
  announce("drafted");
}

/** Gives what forgets this page's draft, which may be called once another page is shown. */
export function forgetter() {
  const key = draftKey();
  return () => localStorage.removeItem(key);
}

export const dropComment = (id) =>
  changeDraft((changed) => (changed.comments = changed.comments.filter((each) => each.id !== id)));

/** The files that are marked as viewed. A mark holds for the content that it was put on. */
export const viewed = () => new Set(stored(keyOf("viewed")).files);

export function setViewed(file, isViewed) {
  const files = viewed();
  files[isViewed ? "add" : "delete"](file);
  localStorage.setItem(keyOf("viewed"), JSON.stringify({ files: [...files] }));
}
