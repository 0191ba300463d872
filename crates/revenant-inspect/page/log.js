// What happened, and why. Owners are named as they are called now, in old lines too.

/** @import { Entry, Names } from "./protocol.js" */
import { make } from "./dom.js";
import { Rows, row } from "./rows.js";

/** Of each kind, so that a run of rollbacks does not push a revival out of the list. */
const ROWS_PER_KIND_MAX = 15;

export class Log {
  #list = new Rows("log");
  /** @type {(Entry & {key: number})[]} Newest first. */
  #entries = [];
  #added = 0;

  /** @param {Entry[]} entries */
  add(entries) {
    const keyed = entries.map((entry) => ({ ...entry, key: this.#added++ }));
    const counts = { rollback: 0, revival: 0, correction: 0, notice: 0 };
    const all = [...keyed.toReversed(), ...this.#entries];
    this.#entries = all.filter(({ kind }) => ++counts[kind] <= ROWS_PER_KIND_MAX);
  }

  /** @param {Names} names */
  show(names) {
    const rows = this.#entries.map(({ key, kind, entity, frame, parts }) => {
      const words = parts.map((part) =>
        typeof part === "string" ? part : (names[part.owner] ?? part.owner),
      );
      return row(
        `${key}`,
        entity,
        kind,
        make("span", { class: "tag" }, kind),
        make("span", { class: "reason" }, words.join("")),
        make("span", { class: "frame" }, `${frame}`),
      );
    });
    this.#list.showMatches(rows);
  }
}
