// A running list that can be clicked. A row's element always stands for the same thing, and the
// rows keep their places while a person points at them.

import { byId, fill, find, make } from "./dom.js";

/** A finger does not hover, so its touch holds the list for this long. */
const TOUCH_HOLD_MS = 3000;

/**
 * A row of a list, which selects an entity if it has one.
 * @param {string} key What tells it from the list's other rows.
 * @param {string?} entity
 * @param {string} tint
 * @param {...(Node | string)} children
 */
export function row(key, entity, tint, ...children) {
  const body = entity
    ? make("button", { type: "button", "data-entity": entity }, ...children)
    : make("div", {}, ...children);
  return make("li", { class: tint, "data-key": key }, body);
}

export class Rows {
  #list;
  #pointedUntil = 0;
  #hasKeyboardFocus = false;

  /** @param {string} id */
  constructor(id) {
    const list = byId(id);
    this.#list = list;
    list.onpointermove = list.onpointerdown = () => {
      this.#pointedUntil = Number.POSITIVE_INFINITY;
    };
    list.onpointerleave = ({ pointerType }) => {
      this.#pointedUntil = pointerType === "touch" ? performance.now() + TOUCH_HOLD_MS : 0;
    };
    // Someone who types, plays or turns a page is not aiming, wherever the mouse lies.
    const release = () => {
      this.#pointedUntil = 0;
    };
    addEventListener("keydown", release);
    addEventListener("input", release);
    addEventListener("pointerdown", release, { capture: true });
    list.addEventListener("focusin", () => {
      this.#hasKeyboardFocus = list.querySelector(":focus-visible") !== null;
    });
    list.addEventListener("focusout", () => {
      this.#hasKeyboardFocus = false;
    });
  }

  /**
   * While the list is held, its rows are brought up to date but none comes, goes or moves.
   * @param {HTMLElement[]} rows
   */
  show(rows) {
    const list = this.#list;
    const isAimedAt = this.#hasKeyboardFocus || performance.now() < this.#pointedUntil;
    const isHeld = list.classList.toggle("held", isAimedAt && list.children.length > 0);
    const before = new Map([...list.children].map((old) => [old.getAttribute("data-key"), old]));
    const wanted = rows.map((fresh) => {
      const old = before.get(fresh.getAttribute("data-key"));
      if (!old) return fresh;
      old.className = fresh.className;
      fill(old, [...fresh.childNodes]);
      return old;
    });
    if (isHeld) return;
    for (const old of before.values()) if (!wanted.includes(old)) old.remove();
    wanted.forEach((item, position) => {
      if (list.children[position] !== item)
        list.insertBefore(item, list.children[position] ?? null);
    });
  }

  /**
   * Shows those of the rows whose text has every word of the search box.
   * @param {HTMLElement[]} rows
   */
  showMatches(rows) {
    const words = find("search", HTMLInputElement).value.toLowerCase().match(/\S+/g) ?? [];
    this.#list.classList.toggle("filtered", words.length > 0);
    this.show(
      rows.filter((item) => words.every((word) => item.textContent.toLowerCase().includes(word))),
    );
  }
}
