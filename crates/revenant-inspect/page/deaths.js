// The latest deaths, each with a dot for every phase that it has reached.

/** @import { Death } from "./protocol.js" */
import { make } from "./dom.js";
import { Rows, row } from "./rows.js";

export const PHASES = /** @type {const} */ ([
  ["tentative", "0 Tentative"],
  ["committed", "1 Committed"],
  ["sent", "2 Sent"],
  ["applied", "3 Applied"],
]);

export class DeathList {
  #list = new Rows("deaths");

  /** @param {Death[]} deaths */
  show(deaths) {
    const rows = deaths.map((death) => {
      const undone = death.revived && death.tentative === null;
      const dots = PHASES.map(([phase, title]) => {
        const tint = undone ? "revival" : death[phase] === null ? "" : "tentative";
        return make("span", { class: `dot ${tint}`, title });
      });
      const slot = death.slot === null ? "no slot" : `slot ${death.slot}`;
      const text = [slot, death.what].filter(Boolean).join(" · ");
      const detail = make("span", { class: "detail" }, text);
      return row(death.id, death.id, "", make("code", {}, death.id), detail, ...dots);
    });
    this.#list.showMatches(rows);
  }
}
