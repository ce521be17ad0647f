// Starts the desk, and gives the keys and the remaining buttons their work.

import { press } from "./answer.js";
import { download, post, signIn } from "./api.js";
import { commentOnSelection } from "./comments.js";
import { made, on, one, toast } from "./dom.js";
import { node } from "./drafts.js";
import { stepToFile, toggleViewed } from "./files.js";
import { fail, go, keepUpToDate, show, update } from "./page.js";

function stepToItem(which) {
  const address = one(`[data-${which}]`)?.dataset[which];
  if (address) go(address);
  else toast(`There is no ${which} item.`);
}

const KEYS = {
  j: () => stepToItem("next"),
  k: () => stepToItem("previous"),
  a: () => press("accept"),
  r: () => press("retry"),
  b: () => press("block"),
  n: () => stepToFile(1),
  p: () => stepToFile(-1),
  v: toggleViewed,
  c: commentOnSelection,
  s: () => one(".switch a:not([aria-current])")?.click(),
  i: () => go("/"),
  "?": () => one("#keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || event.target.closest("textarea, dialog"));
  if (!isOurs || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  if (!event.repeat || "np".includes(event.key)) KEYS[event.key](); // a held key must not answer
});

on("click", "#show-keys", KEYS["?"]);
on("click", "[data-park]", async (button) => {
  button.disabled = true;
  const { said } = await post("park", { node: button.dataset.park }).finally(() => (button.disabled = false));
  toast(said);
  await update();
});
on("click", "[data-artifact]", async (button) => {
  const name = button.dataset.artifact;
  const href = URL.createObjectURL(await (await download("artifact", { node: node(), name })).blob());
  made("a", { href, download: name.split("/").at(-1) }).click();
  URL.revokeObjectURL(href);
});
addEventListener("unhandledrejection", (event) => toast(event.reason.message));

const start = () => signIn().then(() => show(), fail);
addEventListener("hashchange", start);
await start();
keepUpToDate();
