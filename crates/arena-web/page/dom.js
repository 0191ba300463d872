// Finding and making elements. Text from users and servers only ever goes in as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {string} tag
 * @param {string | number} text
 */
export function make(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: `${text}` });
}

/**
 * Leaves the same text alone, since a screen reader would announce it again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
