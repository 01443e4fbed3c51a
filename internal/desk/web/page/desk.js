// @ts-check
// Keys and drafts. The page is a plain form, and works without this script.

/**
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
function all(type, selector, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

const [form] = all(HTMLFormElement, "#verdict");
const [signButton] = all(HTMLButtonElement, "#sign");
const questions = all(HTMLFieldSetElement, ".question");
/** @type {Record<string, string | undefined>} */
const answerByKey = { y: "yes", n: "no", u: "unsure" };

/** The question that y, n and u answer. It is not focused, so that the arrow keys still scroll. */
let question = 0;
/** The family whose sites the digits tick. */
let [family] = all(HTMLElement, ".family");

const sites = all(HTMLElement, "[data-site]");
/** The site that s last went to, which x ticks. */
let site = -1;

/** @param {number} step */
function stepThroughSites(step) {
  site = Math.min(Math.max(site + step, 0), sites.length - 1);
  sites[site].focus({ preventScroll: true });
  sites[site].scrollIntoView();
}

/** @param {number} index */
function tickSite(index) {
  const box = all(HTMLInputElement, "input", family)[index];
  if (!box?.checkVisibility()) return;
  box.click();
  // Scroll the form alone, and not the code that is being read.
  const [panel] = all(HTMLElement, "aside");
  panel.scrollTop = box.offsetTop - panel.clientHeight / 2;
}

/** @param {number} index */
function markQuestion(index) {
  question = Math.max(index, 0) % questions.length;
  questions.forEach((element, i) => element.classList.toggle("current", i === question));
}

/** @param {string} value */
function answer(value) {
  const last = question === questions.length - 1;
  all(HTMLInputElement, `[value=${value}]`, questions[question])[0].click();
  if (last && all(HTMLInputElement, "[value=yes]:checked").length === questions.length) {
    all(HTMLInputElement, "#entry")[0].focus();
  }
}

/** @param {HTMLElement} element */
function activate(element) {
  if (!element.checkVisibility()) return;
  if (element.matches("a, button, summary, [type=radio], [type=checkbox]")) element.click();
  else element.focus();
  if (element.matches("summary")) all(HTMLElement, "details[open] select")[0]?.focus();
}

/**
 * @param {string} key
 * @returns {boolean} whether the key means something
 */
function shortcut(key) {
  const value = answerByKey[key];
  const element = all(HTMLElement, "[data-key]").find((candidate) => candidate.dataset.key === key);
  if (element) activate(element);
  else if (questions.length === 0) return false;
  else if (value) answer(value);
  else if (key === "Backspace") markQuestion(question + questions.length - 1);
  else if (key === "s" || key === "S") stepThroughSites(key === "s" ? 1 : -1);
  else if (key === "x") tickSite(site);
  else if (/^[1-9]$/.test(key)) tickSite(Number(key) - 1);
  else return false;
  return true;
}

/**
 * Enter alone never signs from a field: it goes to the button first.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 */
function enter(event, target) {
  const atOnce = event.ctrlKey || event.metaKey;
  if (!atOnce && !event.repeat && (event.shiftKey && target.matches("textarea") || target.matches("a, button, summary"))) return;
  event.preventDefault();
  if (event.repeat) return;
  if (atOnce) form?.requestSubmit();
  else signButton?.focus();
}

document.addEventListener("keydown", (event) => {
  const target = event.target;
  if (!(target instanceof HTMLElement) || event.isComposing) return;
  // Letters choose among a list's options, and digits never do.
  const typing = target.matches("textarea, #entry") || (target.matches("select") && !/^[1-9]$/.test(event.key));
  if (event.key === "Escape") target.blur();
  else if (event.key === "Enter") enter(event, target);
  else if (!typing && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey && shortcut(event.key)) event.preventDefault();
});

function showTicks() {
  for (const figure of sites) {
    figure.classList.toggle("ticked", form.querySelector(`.site [value="${figure.dataset.site}"]:checked`) !== null);
  }
}

/** @returns {(HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement)[]} all but the box that retires, which is ticked afresh */
function draftFields() {
  const inputs = all(HTMLInputElement, "input:not([type=hidden], [name=retire])", form);
  return [...inputs, ...all(HTMLSelectElement, "select", form), ...all(HTMLTextAreaElement, "textarea", form)];
}

/**
 * @param {Element} field
 * @returns {field is HTMLInputElement & {type: "radio" | "checkbox"}}
 */
function isTickable(field) {
  return field.matches("[type=radio], [type=checkbox]");
}

function saveDraft() {
  sessionStorage.setItem(form.action, JSON.stringify(draftFields().map((field) => (isTickable(field) ? field.checked : field.value))));
}

function restoreDraft() {
  /** @type {(string | boolean)[]} */
  const draft = JSON.parse(sessionStorage.getItem(form.action) ?? "[]");
  const fields = draftFields();
  if (draft.length !== fields.length) return;
  fields.forEach((field, i) => {
    if (isTickable(field)) field.checked = draft[i] === true;
    else field.value = String(draft[i]);
  });
  // Nothing may be signed from inside a closed section.
  for (const spare of all(HTMLDetailsElement, "details", form)) {
    spare.open = spare.querySelector("input:checked, option:checked:not([value=''])") !== null;
  }
}

/** @param {Event} event */
function changed({ target }) {
  if (!(target instanceof HTMLElement) || !target.matches("input, select, textarea")) return;
  if (target instanceof HTMLSelectElement && target.name === "family" && target.value === "") {
    for (const box of all(HTMLInputElement, "input", family)) box.checked = false;
  }
  const answered = questions.findIndex((element) => element.contains(target));
  if (answered >= 0) markQuestion(answered + 1);
  showTicks();
  saveDraft();
}

if (form) {
  restoreDraft();
  showTicks();
  markQuestion(questions.findIndex((element) => !element.querySelector(":checked")));
  // Giving the same answer again is a click and no input, and still moves on.
  for (const type of ["input", "click"]) form.addEventListener(type, changed);
  sites.forEach((figure, i) => figure.querySelector("figcaption")?.addEventListener("click", () => tickSite(i)));
  form.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
    family = target.closest(".family") ?? family;
    const focused = questions.findIndex((element) => element.contains(target));
    if (focused >= 0) markQuestion(focused);
  });
  form.addEventListener("submit", () => {
    sessionStorage.removeItem(form.action);
    signButton.textContent = "Signing… touch your key if it asks";
  });
}

const [queue] = all(HTMLElement, "#queue");
const [current] = all(HTMLElement, "[aria-current]");
if (current) queue.scrollTop = current.offsetTop - queue.clientHeight / 3;
