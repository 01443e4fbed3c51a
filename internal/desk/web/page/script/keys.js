// Decides whom a key is for: the help, a field, a part of the page, or the element marked with it.

import { all, the } from "./dom.js";

/** @typedef {(key: string, target: HTMLElement) => boolean} Keys reports whether it took the key */

const help = the(HTMLDialogElement, "#keys");
const [signButton] = all(HTMLButtonElement, "#sign");

/** How far Up and Down scroll, in pixels. @type {Record<string, number | undefined>} */
const scrollByKey = { ArrowUp: -40, ArrowDown: 40 };

/** @param {HTMLElement} element */
function activate(element) {
  if (element.matches("a, button, summary, [type=radio], [type=checkbox]")) element.click();
  else element.focus();
  const [list] = element.matches("summary") ? all(HTMLSelectElement, "details[open] select") : [element];
  if (!(list instanceof HTMLSelectElement)) return;
  list.focus();
  list.showPicker?.(); // where there is none, Space opens the list
}

/** @type {Keys} */
function marked(key) {
  const element = all(HTMLElement, "[data-key]").find((candidate) => candidate.dataset.key === key && candidate.checkVisibility());
  if (element) activate(element);
  return element !== undefined;
}

/**
 * Left alone, a radio button changes on Up and Down, and a closed list on almost any key.
 * @type {Keys}
 */
function keepAnswer(key, target) {
  const distance = scrollByKey[key];
  if (distance && target.matches("aside *")) scrollBy(0, distance);
  else if (!target.matches("select") || key === " ") return false;
  return key.length === 1 || /^(Arrow|Page|Home$|End$)/.test(key);
}

/**
 * Enter alone never signs from a field: it goes to the button first.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @returns {boolean} whether it was taken
 */
function enter(event, target) {
  if (event.repeat) return true;
  if (event.ctrlKey || event.metaKey) signButton?.click();
  else if (target.matches("a, button, summary, #search") || (event.shiftKey && target.matches("textarea"))) return false;
  else signButton?.focus();
  return true;
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @param {Keys[]} parts
 * @returns {boolean} whether the key was taken
 */
function route(event, target, parts) {
  const { key } = event;
  if (help.open) {
    if (key === "?") help.close();
    return false;
  }
  const typing = target.matches("textarea, #entry, #search");
  if (key === "Escape" && (typing || target.matches("select"))) {
    target.blur();
    return true;
  }
  const plain = !typing && !event.ctrlKey && !event.metaKey && !event.altKey;
  // A held key may move through the repository, but answers nothing.
  const fresh = !event.repeat || (target.matches(".stop") && /^(Arrow|Page|[jk[\]]$)/.test(key));
  if (plain && fresh && [...parts, marked].some((part) => part(key, target))) return true;
  return key === "Enter" ? enter(event, target) : plain && keepAnswer(key, target);
}

/** @param {Keys[]} parts in the order in which they are offered a key */
export function startKeys(parts) {
  the(HTMLButtonElement, "#help").addEventListener("click", () => help.showModal());
  document.addEventListener("keydown", (event) => {
    if (event.target instanceof HTMLElement && !event.isComposing && route(event, event.target, parts)) event.preventDefault();
  });
}
