// The views of the repository that were opened, as steps of the browser's history, so that Back retraces them.
// The history holds only a step's number: paths and searches stay in this page's memory.

/** @typedef {{view: HTMLElement | null, scroll: number}} Step has no view for the page itself */

const thisPage = crypto.randomUUID();
/** @type {Step[]} */
const steps = [{ view: null, scroll: 0 }];
let current = steps[0];
/** @type {(view: HTMLElement | null) => void} */
let show = () => {};

/** @param {Step} step */
function arriveAt(step) {
  current.scroll = scrollY;
  current = step;
  show(step.view);
  scrollTo(0, step.scroll);
}

/** @param {HTMLElement | null} view is scrolled as it was left, if it was open before */
export function goTo(view) {
  const step = steps.find((earlier) => earlier.view === view) ?? { view, scroll: 0 };
  if (!steps.includes(step)) steps.push(step);
  history.pushState({ page: thisPage, step: steps.indexOf(step) }, "");
  arriveAt(step);
}

/** @param {(view: HTMLElement | null) => void} display puts a view on the page */
export function startTrail(display) {
  show = display;
  addEventListener("popstate", ({ state }) => arriveAt(steps[state?.page === thisPage ? state.step : 0]));
}
