// Where the bytes go, as rates over the last moments in which the match ran.

/** @import { Traffic } from "./protocol.js" */
import { byId, fill, make } from "./dom.js";

const SPAN_MS = 2000;

/** @param {number} bytes A second. */
const rateText = (bytes) =>
  bytes < 1000 ? `${bytes.toFixed(0)} B/s` : `${(bytes / 1000).toFixed(1)} kB/s`;

/** @param {(Node | string)[]} cells */
const tableRow = (cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));

export class TrafficTables {
  /** @type {{time: number, totals: Map<string, number>}[]} */
  #readings = [];
  #present = -1;

  /**
   * @param {Traffic} traffic
   * @param {number} present
   */
  show({ components, owners }, present) {
    if (present === this.#present) return;
    this.#present = present;
    const time = performance.now();
    const totals = new Map(components);
    for (const { id, bytes_sent } of owners) totals.set(id, bytes_sent);
    this.#readings = [
      ...this.#readings.filter((old) => time - old.time < SPAN_MS),
      { time, totals },
    ];
    const [first] = this.#readings;
    /** @param {string} key */
    const rate = (key) => {
      const now = totals.get(key) ?? 0;
      return (Math.max(0, now - (first.totals.get(key) ?? now)) * 1000) / (time - first.time || 1);
    };

    const links = owners.map(({ id, name, round_trip_ms, loss, inputs_late }) => {
      const [trip, lost] = [`${round_trip_ms.toFixed(0)} ms`, `${(100 * loss).toFixed(1)}%`];
      return tableRow([name, trip, lost, `${inputs_late}`, rateText(rate(id))]);
    });
    fill(byId("owners"), links);

    const most = Math.max(1, ...components.map(([name]) => rate(name)));
    const largest = components.toSorted((a, b) => b[1] - a[1]);
    const bars = largest.map(([name]) =>
      tableRow([name, make("meter", { value: `${rate(name) / most}` }), rateText(rate(name))]),
    );
    fill(byId("components"), bars);
  }
}
