// The view of the repository, which takes the place of the entry and leaves the form beside it.

import { cite, startCiting } from "./cite.js";
import { cursorIn, moveCursor, putCursor } from "./cursor.js";
import { all, around, the } from "./dom.js";
import { Stopped } from "./outbox.js";
import { goTo, startTrail } from "./trail.js";
import { watch } from "./unsigned.js";

/** @type {HTMLElement} */
let panel;
/** The view that is open, or was last. @type {HTMLElement | undefined} */
let view;
const blank = document.createElement("div");
/** The request under way, which a later one cancels. @type {XMLHttpRequest | undefined} */
let request;

/** @param {HTMLElement | undefined} figure is the code that v and w act on */
export function takeInHand(figure) {
  document.querySelector(".in-hand")?.classList.remove("in-hand");
  figure?.classList.add("in-hand");
}

/** @param {HTMLElement | null} next */
function display(next) {
  request?.abort();
  panel.removeAttribute("aria-busy");
  panel.hidden = next === null;
  if (next === null) return;
  view = next;
  the(HTMLElement, "#shown").replaceChildren(view);
  the(HTMLElement, "#crumbs").replaceChildren(...all(HTMLElement, ".crumbs > *", view).map((crumb) => crumb.cloneNode(true)));
  putCursor(view, cursorIn(view));
}

/**
 * @param {HTMLElement} next
 * @param {Element | null} askedFrom had the focus when the view was asked for
 */
function arrive(next, askedFrom) {
  const field = around(document.activeElement, "input, textarea, select");
  goTo(next);
  if (next.querySelector(".file")) cursorIn(next)?.scrollIntoView({ block: "center" });
  // Someone who has since begun to type must keep their field, or their letters would act as keys.
  if (field && field !== askedFrom) field.focus({ preventScroll: true });
  else if (field?.matches("#search") && !cursorIn(next)) focusSearch();
}

/**
 * Unlike fetch, this kind of request parses its answer, so no script here turns text into markup.
 * @param {string} query
 */
function open(query) {
  request?.abort();
  const asked = (request = new XMLHttpRequest());
  const askedFrom = document.activeElement;
  panel.hidden = false;
  panel.ariaBusy = "true";
  asked.responseType = "document";
  asked.onload = asked.onerror = () => {
    request = undefined;
    panel.removeAttribute("aria-busy");
    const [next] = asked.responseXML ? all(HTMLElement, ".view", asked.responseXML) : [];
    if (next) arrive(next, askedFrom);
    else watch(Promise.reject(new Stopped()));
  };
  asked.open("GET", `${panel.dataset.source}?${query}`);
  asked.send();
}

function toggle() {
  if (!panel.hidden) goTo(null);
  else if (view && view !== blank) goTo(view);
  else open("dir=");
}

function focusSearch() {
  if (panel.hidden) goTo(view ?? blank);
  the(HTMLInputElement, "#search").focus();
  the(HTMLInputElement, "#search").select();
}

/** Lists the mentions of the function around the cursor, in a file or in what a search found. */
function openMentions() {
  const row = view && cursorIn(view);
  const query = row && around(row, "[data-mentions]")?.dataset.mentions;
  if (query) open(row.dataset.line ? `${query}&line=${row.dataset.line}` : query);
}

/** @type {import("./keys.js").Keys} */
function keys(key, target) {
  if (key === "/") focusSearch();
  else if (panel.hidden) return openInHand(key);
  else if (key === "Escape") goTo(null);
  else if (key === "Backspace") history.back();
  else if (key === "-") all(HTMLElement, "#crumbs button").at(-2)?.click();
  else if (key === "w") openMentions();
  else if (key === "Enter" && target.matches("[data-line]")) cite(target);
  else return view !== undefined && moveCursor(view, key);
  return true;
}

/** @param {string} key */
function openInHand(key) {
  const opener = all(HTMLElement, ".in-hand [data-opens]").find((button) => button.dataset.opens === key);
  opener?.click();
  return opener !== undefined;
}

/** @param {MouseEvent} event */
function click({ target }) {
  const row = around(target, ".stop");
  const query = around(target, "[data-view]")?.dataset.view;
  if (row && view) putCursor(view, row);
  if (query !== undefined) open(query);
  else if (row && getSelection()?.isCollapsed) cite(row); // selecting text is not choosing a line
}

/** @param {HTMLElement} element */
export function startRepository(element) {
  panel = element;
  startTrail(display);
  startCiting();
  takeInHand(all(HTMLElement, ".excerpt")[0] ?? all(HTMLElement, ".diff:has(.openers)")[0]);
  document.addEventListener("click", click);
  the(HTMLElement, "#browse").addEventListener("click", toggle);
  the(HTMLElement, "#leave").addEventListener("click", toggle);
  the(HTMLElement, "#mentions").addEventListener("click", openMentions);
  document.querySelector("#trace")?.addEventListener("click", () => openInHand("w"));
  the(HTMLElement, "#back").addEventListener("click", () => history.back());
  the(HTMLFormElement, "[role=search]").addEventListener("submit", (event) => {
    event.preventDefault();
    open(new URLSearchParams({ search: the(HTMLInputElement, "#search").value }).toString());
  });
  return keys;
}
