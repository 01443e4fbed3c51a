// Keeps answers as they are typed, marks them as unsigned, and leaves the page only once the desk has them.

import { all, around, the } from "./dom.js";
import { Stopped, askDesk, deliver, onPostedElsewhere, post, withdraw } from "./outbox.js";

const stopped = the(HTMLElement, "#stopped");
const unkept = the(HTMLElement, "#unkept");

/**
 * Shows what went wrong with some work for the desk, if anything did.
 * @param {Promise<unknown>} work
 * @returns {Promise<boolean>} whether the desk is still there
 */
export async function watch(work) {
  const fault = await work.then(() => null, (error) => error);
  stopped.hidden = !(fault instanceof Stopped);
  unkept.hidden = fault === null || fault instanceof Stopped;
  the(HTMLElement, "#unkept span").textContent = fault?.message ?? "";
  return stopped.hidden;
}

/** @returns {Promise<boolean>} whether to go on: a stopped desk would give the browser's own error page */
function mayLeave() {
  return watch(deliver().then(() => askDesk("alive")));
}

/** @param {HTMLFormElement} form */
function keep(form) {
  const fields = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  post(form.dataset.slot ?? "", new URLSearchParams(fields).toString());
  for (const mark of all(HTMLElement, "#unsigned, [aria-current] .unsigned")) mark.hidden = false;
  the(HTMLElement, "#elsewhere").hidden = true;
  watch(deliver());
}

/** @param {MouseEvent} event */
async function followLink(event) {
  const link = around(event.target, "a[href]:not([href^='#'])");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (await mayLeave()) location.assign(link.href);
}

let submitting = false;

/** @param {SubmitEvent} event */
async function submit(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (submitting) return;
  submitting = true;
  submitting = await mayLeave();
  if (!submitting) return;
  if (form.matches("#verdict, #revert")) withdraw(the(HTMLElement, "#verdict").dataset.slot ?? "");
  form.submit();
  if (form.matches("#verdict")) the(HTMLElement, "#sign").textContent = "Signing… touch your key if it asks";
}

/** @param {HTMLFormElement | undefined} form */
export function startUnsigned(form) {
  if (form) {
    form.addEventListener("input", () => keep(form));
    onPostedElsewhere(form.dataset.slot ?? "", () => (the(HTMLElement, "#elsewhere").hidden = false));
  }
  document.addEventListener("click", followLink);
  document.addEventListener("submit", submit);
  // A page is out of date if it comes back from the browser's memory, or was made without some answers.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  watch(deliver().then((missed) => missed > 0 && location.reload()));
}
