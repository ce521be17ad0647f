// Shows the page at the current address, and keeps it up to date.

import { get } from "./api.js";
import { all, announce, made, on, one, parsed } from "./dom.js";

const POLL_MS = 1000;
const main = one("main");
const sources = new WeakMap(); // each part's HTML, as the desk sent it
let version = "";
let visit = 0;
export let project = "";

const fetchPage = () =>
  get("page", { ...Object.fromEntries(new URLSearchParams(location.search)), path: location.pathname });

export function showTrouble(text) {
  Object.assign(one("#trouble"), { textContent: text, hidden: !text });
}

function showFrame(page) {
  ({ version, project } = page);
  const waiting = page.counts.inbox ? `(${page.counts.inbox}) ` : "";
  document.title = `${waiting}${page.title} · ${page.name} · gddc`;
  one("#name").textContent = page.name;
  for (const name of ["inbox", "live"]) one(`#count-${name}`).textContent = page.counts[name] || "";
  for (const link of all("#top nav a")) {
    if (link.pathname === location.pathname) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  showTrouble(page.trouble && `The last tick failed, so nothing is built or landed.\n${page.trouble}`);
}

/** Replaces only the parts that have changed, and keeps what is open, in focus and in view. */
function merge(parts) {
  const focused = document.activeElement;
  const caret = [focused.selectionStart, focused.selectionEnd];
  const folds = all("details[id]", main).map((each) => [each.id, each.open]);
  const shifts = all(".scroll[id]", main).map((each) => [each.id, each.scrollLeft]);
  const old = [...main.children];
  const wanted = parts.map((part) => {
    sources.set(part, part.outerHTML);
    return old.find((each) => sources.get(each) === sources.get(part)) ?? part;
  });
  const isInView = (part) => part.id !== "answer" && part.getBoundingClientRect().bottom > 0;
  const anchor = old.find((part) => wanted.includes(part) && isInView(part));
  const [anchorTop, scrolled] = [anchor?.getBoundingClientRect().top, scrollY];
  for (const part of old) if (!wanted.includes(part)) part.remove();
  wanted.forEach((part, at) => {
    if (main.children[at] !== part) main.insertBefore(part, main.children[at] ?? null);
  });
  for (const [id, open] of folds) Object.assign(document.getElementById(id) ?? {}, { open });
  for (const [id, left] of shifts) document.getElementById(id)?.scrollTo(left, 0);
  announce("shown");
  if (!focused.isConnected && focused.id) {
    const twin = document.getElementById(focused.id);
    twin?.focus({ preventScroll: true });
    twin?.setSelectionRange?.(...caret);
  }
  if (anchor && scrolled) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);
  else scrollTo(0, scrolled);
}

/** Shows the page at the current address. With `stay`, it is another view of the same one. */
export async function show({ stay = false } = {}) {
  const mine = ++visit;
  document.body.classList.add("loading");
  try {
    const page = await fetchPage();
    if (mine !== visit) return;
    showFrame(page);
    one("#changed").hidden = true;
    if (!stay) main.replaceChildren();
    merge(parsed(page.html));
    if (!stay) {
      main.focus({ preventScroll: true });
      scrollTo(0, history.state?.scrolled ?? 0);
    }
  } catch (error) {
    if (mine === visit) fail(error);
  } finally {
    if (mine === visit) document.body.classList.remove("loading");
  }
}

export function fail(error) {
  version = "";
  main.replaceChildren(made("p", { className: "empty", role: "alert" }, error.message));
}

const rememberScroll = () => history.replaceState({ scrolled: scrollY }, "");

export function go(address, options) {
  rememberScroll();
  history.pushState(null, "", address);
  return show(options);
}

/** What a person may be about to answer is never swapped under them. They are told instead. */
export async function update() {
  const mine = visit;
  if (document.body.classList.contains("loading")) return;
  if ((await get("news")).version === version) return;
  const page = await fetchPage();
  if (mine !== visit) return;
  showFrame(page);
  const parts = parsed(page.html);
  const seen = one("#answer")?.dataset.seen;
  const isAnother = Boolean(seen) && seen !== parts.find((part) => part.id === "answer")?.dataset.seen;
  one("#changed").hidden = !isAnother;
  if (!isAnother) merge(parts);
}

/** A slow project is asked less often, so that the desk takes little from a run. */
export async function keepUpToDate() {
  const began = performance.now();
  try {
    if (!document.hidden) await update();
  } catch (error) {
    version = "";
    if (one("main > [id]")) showTrouble(error.message);
  }
  setTimeout(keepUpToDate, Math.max(POLL_MS, 5 * (performance.now() - began)));
}

on("click", "a[href^='/']", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const isCurrent = link.href === location.href;
  if (link.matches("[data-stay]") && !one("#changed").hidden) go(link.href);
  else if (isCurrent) show();
  else go(link.href, { stay: link.matches("[data-stay]") });
});
on("click", "#drawing a", (link, event) => {
  event.preventDefault();
  if (link.href.baseVal) go(`/node/${link.href.baseVal.slice(1)}`);
});
on("click", "#show-new", () => {
  history.replaceState(null, "");
  show();
});
history.scrollRestoration = "manual";
addEventListener("popstate", () => location.hash || show());
addEventListener("beforeunload", rememberScroll);
