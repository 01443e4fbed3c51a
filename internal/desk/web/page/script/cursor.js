// The row of a view that the keys act on.

import { all, within } from "./dom.js";

const page = 25;
/** @type {Record<string, number | undefined>} */
const rowsByKey = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };

/**
 * @param {HTMLElement} view
 * @returns {HTMLElement | undefined}
 */
export function cursorIn(view) {
  return all(HTMLElement, ".at", view)[0] ?? all(HTMLElement, ".stop", view)[0];
}

/**
 * @param {HTMLElement} view
 * @param {HTMLElement | undefined} row
 */
export function putCursor(view, row) {
  if (!row) return;
  cursorIn(view)?.classList.remove("at");
  row.classList.add("at");
  row.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} view
 * @param {string} key
 * @returns {boolean} whether it is a key that moves
 */
export function moveCursor(view, key) {
  const rows = all(HTMLElement, ".stop", view);
  const at = rows.indexOf(cursorIn(view) ?? view);
  const distance = rowsByKey[key];
  if (distance) putCursor(view, rows[within(at + distance, rows.length)]);
  else if (key === "]") putCursor(view, rows.slice(at + 1).find((row) => row.matches(".landmark")));
  else if (key === "[") putCursor(view, rows.slice(0, at).findLast((row) => row.matches(".landmark")));
  else return false;
  cursorIn(view)?.scrollIntoView({ block: distance ? "nearest" : "center" });
  return true;
}
