// Typed access to the page.

/**
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T[]}
 */
export function all(type, selector, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/**
 * Returns an element that the page cannot be without.
 * @template {Element} T
 * @param {new () => T} type
 * @param {string} selector
 * @returns {T}
 */
export function the(type, selector) {
  const [element] = all(type, selector);
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {HTMLElement | null} the target, or the nearest element around it, that matches
 */
export function around(target, selector) {
  const element = target instanceof Element ? target.closest(selector) : null;
  return element instanceof HTMLElement ? element : null;
}

/**
 * @param {number} index
 * @param {number} length
 * @returns {number} the nearest index that a list of that length has
 */
export function within(index, length) {
  return Math.max(0, Math.min(index, length - 1));
}
