// The entity list. The game searches a little for each question, and this gathers the parts.

/** @import { Listing, Row } from "./protocol.js" */
import { byId, find, make } from "./dom.js";
import { Rows, row } from "./rows.js";

const PAGE_ROWS = 50;
const REFRESH_MS = 400;

export class EntityList {
  #list = new Rows("entities");
  #search = find("search", HTMLInputElement);
  #previous = find("previous", HTMLButtonElement);
  #next = find("next", HTMLButtonElement);
  /** The first index of this page, and of each before it. */
  #pages = [0];
  /** @type {Row[]} */
  #rows = [];
  /** @type {number?} */
  #nextPage = null;
  /** The search in progress. Until one has finished, its rows are shown as they come. */
  #sweep = { from: 0, rows: /** @type {Row[]} */ ([]), first: true, due: 0 };

  constructor() {
    this.#search.oninput = () => this.#turnTo([0]);
    this.#previous.onclick = () => this.#turnTo(this.#pages.slice(0, -1));
    this.#next.onclick = () => this.#turnTo([...this.#pages, this.#nextPage ?? 0]);
  }

  /** @param {number[]} pages */
  #turnTo(pages) {
    this.#pages = pages;
    this.#sweep = { from: pages.at(-1) ?? 0, rows: [], first: true, due: 0 };
    this.#previous.disabled = pages.length === 1;
    this.#next.disabled = true;
  }

  /** The list's part of the next question, and what to do with the answer. */
  ask() {
    const sweep = this.#sweep;
    const from = performance.now() >= sweep.due ? sweep.from : null;
    /** @param {Listing?} listing */
    const receive = (listing) => {
      if (listing && sweep === this.#sweep) this.#gather(listing);
    };
    return { question: { search: this.#search.value, list_from: from }, receive };
  }

  /** @param {Listing} listing */
  #gather({ rows, next }) {
    const sweep = this.#sweep;
    sweep.rows.push(...rows);
    if (sweep.first) this.#rows = sweep.rows;
    if (next !== null && sweep.rows.length < PAGE_ROWS) {
      sweep.from = next;
      return;
    }
    this.#rows = sweep.rows.slice(0, PAGE_ROWS);
    this.#nextPage = sweep.rows[PAGE_ROWS]?.index ?? next;
    this.#next.disabled = this.#nextPage === null;
    const due = performance.now() + REFRESH_MS;
    this.#sweep = { from: this.#pages.at(-1) ?? 0, rows: [], first: false, due };
  }

  /**
   * @param {number} total
   * @param {string?} selected
   */
  show(total, selected) {
    const state = this.#sweep.first ? "searching…" : `page ${this.#pages.length}`;
    byId("entities-caption").textContent = `${total.toLocaleString("en")} alive · ${state}`;
    const rows = this.#rows.map(({ id, role, construct, label, components }) => {
      const name = construct ? "Construct" : label;
      const item = row(
        id,
        id,
        role,
        make("span", { class: "dot" }),
        make("code", {}, id),
        make("span", { class: "detail" }, (name ? `${name}: ` : "") + components.join(", ")),
      );
      if (id === selected) item.firstElementChild?.setAttribute("aria-current", "true");
      return item;
    });
    this.#list.show(rows);
  }
}
