// Writes a line of the repository into the form: as the entry point of a fix, or else in the note.

import { all, around, the } from "./dom.js";

/** What the field held before the last line was cited. */
let earlier = "";

function field() {
  return all(HTMLInputElement, "#entry")[0] ?? the(HTMLTextAreaElement, "#note");
}

/**
 * @param {string} value
 * @param {HTMLElement | null} row that was cited
 */
function write(value, row) {
  field().value = value;
  field().dispatchEvent(new Event("input", { bubbles: true }));
  document.querySelector(".cited")?.classList.remove("cited");
  row?.classList.add("cited");
  the(HTMLElement, "#cited").hidden = row === null;
}

/** @param {HTMLElement} row */
export function cite(row) {
  const { line, function: name } = row.dataset;
  const place = `${around(row, "[data-path]")?.dataset.path}:${line}${name ? ` in ${name}` : ""}`;
  if (field().value.split("\n").includes(place)) return;
  earlier = field().value;
  write(field().id === "entry" ? place : `${earlier}\n${place}`.trimStart(), row);
  the(HTMLElement, "#cited code").textContent = place;
}

export function startCiting() {
  the(HTMLButtonElement, "#cited button").addEventListener("click", () => write(earlier, null));
  // Undo would take what was typed since with it.
  field().addEventListener("beforeinput", () => (the(HTMLElement, "#cited").hidden = true));
}
