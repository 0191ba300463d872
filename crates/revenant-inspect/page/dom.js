// Building the page. Everything from the game goes in as text, and never as markup.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Gives `parent` these children, and keeps the elements that it has where it can, so that focus
 * and a click in progress survive.
 * @param {Node} parent
 * @param {Node[]} children
 */
export function fill(parent, children) {
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
  children.forEach((child, position) => {
    const old = parent.childNodes[position];
    if (!old) parent.appendChild(child);
    else if (old.isEqualNode(child)) return;
    else if (old instanceof Element && child instanceof Element && old.tagName === child.tagName) {
      for (const { name } of [...old.attributes]) {
        if (!child.hasAttribute(name)) old.removeAttribute(name);
      }
      for (const { name, value } of child.attributes) old.setAttribute(name, value);
      fill(old, [...child.childNodes]);
    } else old.replaceWith(child);
  });
}

/**
 * Sets an element's text only if it differs, so that a screen reader says it once.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * The children of a `<dl>`. A term without a value is left out.
 * @param {[string, string | null | undefined][]} terms
 */
export const pairs = (terms) =>
  terms.flatMap(([term, value]) => (value ? [make("dt", {}, term), make("dd", {}, value)] : []));

const style = getComputedStyle(document.documentElement);
/** @type {Map<string, string>} */
const colours = new Map();

/** @param {string} name A custom property of the style sheet. */
export function colour(name) {
  const value = colours.get(name) ?? style.getPropertyValue(`--${name}`);
  colours.set(name, value);
  return value;
}

/**
 * Clears a canvas, and readies it for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across) canvas.width = across;
  if (canvas.height !== down) canvas.height = down;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px -apple-system, "Segoe UI", Arial, sans-serif';
  return { pen, width, height };
}
