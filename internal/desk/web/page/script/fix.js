// The three questions and the sites of a fix.

import { all, around, the, within } from "./dom.js";
import { takeInHand } from "./repository.js";

const questions = all(HTMLFieldSetElement, ".question");
const sites = all(HTMLElement, "[data-site]");
/** @type {Record<string, string | undefined>} */
const answerByKey = { y: "yes", n: "no", u: "unsure" };

/** The question that y, n and u answer. It is not focused, so that the arrow keys still scroll. */
let question = 0;
/** The family whose sites the digits tick. */
let [family] = all(HTMLElement, ".family");
/** The site that s last went to, which x ticks. */
let site = -1;

/** @param {number} index */
function markQuestion(index) {
  question = Math.max(index, 0) % questions.length;
  questions.forEach((element, i) => element.classList.toggle("current", i === question));
}

/** @param {EventTarget | null} target */
function questionOf(target) {
  return questions.findIndex((element) => element === around(target, ".question"));
}

/** @param {string} value */
function answer(value) {
  const last = question === questions.length - 1;
  all(HTMLInputElement, `[value=${value}]`, questions[question])[0].click();
  const entry = the(HTMLInputElement, "#entry");
  if (last && entry.checkVisibility() && entry.value === "") entry.focus();
}

/** @param {number} step */
function stepThroughSites(step) {
  site = within(site + step, sites.length);
  takeInHand(sites[site]);
  sites[site].focus({ preventScroll: true });
  sites[site].scrollIntoView();
}

/** @param {number} index */
function tickSite(index) {
  const box = all(HTMLInputElement, "input", family)[index];
  if (!box?.checkVisibility()) return;
  box.click();
  // Scroll the form alone, and not the code that is being read.
  const panel = the(HTMLElement, "aside");
  panel.scrollTop = box.offsetTop - panel.clientHeight / 2;
}

function showTicks() {
  for (const figure of sites) {
    figure.classList.toggle("ticked", document.querySelector(`.site [value="${figure.dataset.site}"]:checked`) !== null);
  }
}

/** @type {import("./keys.js").Keys} */
function keys(key) {
  const value = answerByKey[key];
  if (value) answer(value);
  else if (key === "Backspace") markQuestion(question + questions.length - 1);
  else if (key === "s" || key === "S") stepThroughSites(key === "s" ? 1 : -1);
  else if (key === "x") tickSite(site);
  else if (/^[1-9]$/.test(key)) tickSite(Number(key) - 1);
  else return false;
  return true;
}

/** @param {HTMLFormElement} form */
export function startFix(form) {
  showTicks();
  markQuestion(questions.findIndex((element) => !element.querySelector(":checked")));
  form.addEventListener("input", showTicks);
  // Giving the same answer again is a click and no input, and still moves on.
  form.addEventListener("click", ({ target }) => {
    if (around(target, "[type=radio]")) markQuestion(questionOf(target) + 1);
  });
  form.addEventListener("focusin", ({ target }) => {
    family = around(target, ".family") ?? family;
    if (questionOf(target) >= 0) markQuestion(questionOf(target));
  });
  sites.forEach((figure, i) => figure.querySelector("figcaption")?.addEventListener("click", ({ target }) => {
    if (!around(target, "button")) tickSite(i);
  }));
  return keys;
}
