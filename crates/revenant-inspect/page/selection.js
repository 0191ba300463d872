// One entity in full, and the way of deaths through the four phases.

/** @import { Death, Fields, Selected } from "./protocol.js" */
import { byId, fill, make, row } from "./dom.js";

const PHASES = /** @type {const} */ ([
  ["tentative", "0 Tentative"],
  ["committed", "1 Committed"],
  ["sent", "2 Sent"],
  ["applied", "3 Applied"],
]);

const ROLES = {
  predicted: "Predicted",
  echo: "Echo",
  unseen: "not on this Owner",
  tentative: "tentatively dead",
  alive: "alive",
};
const FIELDS_MAX = 200;

/**
 * @param {unknown} value
 * @returns {string}
 */
function brief(value) {
  if (typeof value === "number" && !Number.isInteger(value)) return `${+value.toPrecision(5)}`;
  if (Array.isArray(value)) return value.map(brief).join(", ");
  return typeof value === "object" ? "present" : String(value);
}

/**
 * Each leaf under its path, as text.
 * @param {unknown} value
 * @param {string} path
 * @returns {[string, string][]}
 */
function leaves(value, path) {
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  const plain = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (entries.length === 0 || plain) return [[path, value === null ? "–" : brief(value)]];
  return entries.flatMap(([key, inner]) => leaves(inner, `${path}.${key}`));
}

/** @param {Fields?} fields */
const flatten = (fields) =>
  new Map(Object.entries(fields ?? {}).flatMap(([name, value]) => leaves(value, name)));

/**
 * @param {Selected} selected
 * @param {boolean} hasOwner
 */
function fieldTable(selected, hasOwner) {
  const [ours, theirs] = [selected.authority, selected.owner].map(flatten);
  const sides = hasOwner ? [ours, theirs] : [ours];
  const heads = ["Field", "Authority", "Owner"].slice(0, sides.length + 1);
  const paths = [...new Set([...ours.keys(), ...theirs.keys()])].slice(0, FIELDS_MAX);
  const rows = paths.map((path) => {
    const cells = sides.map((side) => {
      const text = side.get(path) ?? "";
      return make("td", { title: text, class: text === ours.get(path) ? "" : "differs" }, text);
    });
    return make("tr", { "data-field": path }, make("td", { title: path }, path), ...cells);
  });
  const head = make("tr", {}, ...heads.map((text) => make("th", {}, text)));
  return make("table", { class: "fields" }, make("tbody", {}, head, ...rows));
}

/**
 * @param {Selected} selected
 * @param {boolean} hasOwner
 * @param {boolean} live Whether this is a match, which has slots and phases, and no recording.
 */
export function showSelection(selected, hasOwner, live) {
  const { id, index, version, slot, spawner, role, death } = selected;
  const state = role ? ROLES[role] : selected.owner ? "only on the Owner" : "gone";
  byId("selection-caption").textContent = `${id} · ${state}`;
  const freed = death?.slot == null ? "none" : `${death.slot}, freed`;
  const facts = Object.entries({ index, version, slot: slot ?? freed, spawner })
    .filter(([name]) => live || name !== "slot")
    .map(([name, value]) => make("li", {}, `${name} `, make("b", {}, `${value}`)));
  /** @type {Node[]} */
  const parts = [make("ul", { class: "facts" }, ...facts)];
  const phases = PHASES.map(([phase, name]) => {
    const frame = death?.[phase] ?? null;
    const tint = frame === null ? "" : "tentative";
    return make("li", { class: tint }, make("b", {}, name), frame === null ? "–" : `at ${frame}`);
  });
  if (live) parts.push(make("ol", { class: "phases" }, ...phases));
  if (death?.revived) {
    const [died, undone] = death.revived;
    const text = `Its death in frame ${died} was undone at ${undone}. No Owner heard of it.`;
    parts.push(make("p", { class: "undone" }, text));
  }
  if (selected.authority ?? selected.owner) parts.push(fieldTable(selected, hasOwner));
  else if (death) parts.push(make("p", { class: "hint" }, `It had ${death.what}.`));
  fill(byId("selection"), parts);
}

/** @param {Death[]} deaths */
export function showDeaths(deaths) {
  const rows = deaths.map((death) => {
    const undone = death.revived && death.tentative === null;
    const dots = PHASES.map(([phase, title]) => {
      const tint = undone ? "revival" : death[phase] === null ? "" : "tentative";
      return make("span", { class: `dot ${tint}`, title });
    });
    const slot = death.slot === null ? "no slot" : `slot ${death.slot}`;
    const detail = make(
      "span",
      { class: "detail" },
      [slot, death.what].filter(Boolean).join(" · "),
    );
    return row(death.id, "", make("code", {}, death.id), detail, ...dots);
  });
  fill(byId("deaths"), rows);
}
