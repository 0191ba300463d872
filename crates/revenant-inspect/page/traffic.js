// How each Owner's link is doing, and where the bytes go.

/** @import { Link, Traffic } from "./protocol.js" */
/** @import { Rates } from "./rates.js" */
import { byId, fill, make } from "./dom.js";

const OWNER_COLUMNS = 9;
/** A shorter silence is not worth a mention. */
const SILENCE_MS_MIN = 1000;

/** @param {(Node | string)[]} cells */
const tableRow = (cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));

/**
 * Each total of bytes, under the key of its rate.
 * @param {Traffic} traffic
 */
export function totalsOf({ components, predicted_components, owners }) {
  const totals = new Map(owners.map(({ id, bytes_sent }) => [id, bytes_sent]));
  for (const [name, bytes] of components) totals.set(`echo ${name}`, bytes);
  for (const [name, bytes] of predicted_components) totals.set(`predicted ${name}`, bytes);
  return totals;
}

/**
 * An Owner's row, and under it a row for each end that reports trouble.
 * @param {Link} link
 * @param {Rates} rates
 * @param {boolean} isCurrent
 */
function linkRows(link, rates, isCurrent) {
  const { health, own_health } = link;
  const isPoor = health.is_unstable || own_health?.is_unstable;
  const verdict = make("span", { class: isPoor ? "poor" : "good" }, isPoor ? "unstable" : "good");
  const figures = tableRow([
    make("span", { title: link.id }, link.name),
    isCurrent ? verdict : "unknown",
    `${link.round_trip_ms.toFixed(0)} ms`,
    `${(100 * link.loss).toFixed(1)}%`,
    `${(100 * health.inputs_counted).toFixed(0)}%`,
    `${link.inputs_late}`,
    `${link.inputs_missed}`,
    `${link.inputs_refused}`,
    rates.text(link.id),
  ]);
  const ends = Object.entries({ Authority: health, Owner: own_health });
  const causes = ends.flatMap(([end, view]) => {
    if (!view?.trouble) return [];
    const seconds = (view.silence_ms / 1000).toFixed(1);
    const silence = view.silence_ms < SILENCE_MS_MIN ? "" : ` (silent for ${seconds} s)`;
    const text = `The ${end} reports: ${view.trouble}${silence}.`;
    return [make("tr", {}, make("td", { class: "cause", colspan: `${OWNER_COLUMNS}` }, text))];
  });
  return [figures, ...causes];
}

/**
 * @param {Traffic} traffic
 * @param {Rates} rates
 * @param {boolean} isCurrent False once the game has stopped answering.
 */
export function showTraffic({ components, predicted_components, owners, away }, rates, isCurrent) {
  fill(byId("owners"), [
    ...owners.flatMap((link) => linkRows(link, rates, isCurrent)),
    ...away.map((name) => tableRow([name, make("span", { class: "poor" }, "away")])),
  ]);

  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const [name, bytes] of [...components, ...predicted_components]) {
    sums.set(name, (sums.get(name) ?? 0) + bytes);
  }
  const names = [...sums].toSorted((a, b) => b[1] - a[1]).map(([name]) => name);
  /** @param {string} name */
  const rate = (name) => rates.of(`echo ${name}`) + rates.of(`predicted ${name}`);
  const most = Math.max(1, ...names.map(rate));
  const bars = names.map((name) => {
    const bar = make("meter", { value: `${rate(name) / most}` });
    return tableRow([name, bar, rates.text(`echo ${name}`), rates.text(`predicted ${name}`)]);
  });
  fill(byId("components"), bars);
}
