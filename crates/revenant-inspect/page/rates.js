// Bytes a second of real time, from totals.

const SPAN_MS = 2000;
/** Totals that stand still for this long are those of a paused match. */
const STILL_MS = 500;

export class Rates {
  /** @type {{time: number, totals: Map<string, number>}[]} Oldest first. */
  #readings = [];
  #state = "";
  #changedAt = 0;

  /**
   * @param {Map<string, number>} totals
   * @param {number} present
   */
  add(totals, present) {
    const time = performance.now();
    const state = `${present} ${[...totals.values()]}`;
    if (state !== this.#state) this.#changedAt = time;
    this.#state = state;
    const isStill = time - this.#changedAt > STILL_MS;
    const recent = this.#readings.filter((old) => !isStill && time - old.time < SPAN_MS);
    this.#readings = [...recent, { time, totals }];
  }

  /** Until the next totals, no rate is known. */
  forget() {
    this.#readings = [];
  }

  /** @param {string} key */
  of(key) {
    const first = this.#readings.find(({ totals }) => totals.has(key));
    const last = this.#readings.at(-1);
    if (!first || !last || first === last) return 0;
    const bytes = (last.totals.get(key) ?? 0) - (first.totals.get(key) ?? 0);
    return (Math.max(0, bytes) * 1000) / (last.time - first.time || 1);
  }

  /** @param {string} key */
  text(key) {
    if (this.#readings.length === 0) return "–";
    const bytes = this.of(key);
    return bytes < 1000 ? `${bytes.toFixed(0)} B/s` : `${(bytes / 1000).toFixed(1)} kB/s`;
  }
}
