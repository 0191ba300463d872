// The selected entity in full. When it dies, the selection moves on to what takes its place.

/** @import { Answer, Death, Fields, Names, Selected } from "./protocol.js" */
import { PHASES } from "./deaths.js";
import { byId, fill, make, pairs } from "./dom.js";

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
 * The name of the Owner that a value stands for, if it is an Owner's id.
 * @param {unknown} value
 * @param {Names} names
 */
function ownerName(value, names) {
  if (!value || typeof value !== "object" || Object.keys(value).length !== 2) return null;
  if (!("seat" in value && "generation" in value)) return null;
  const id = `owner ${value.seat}.${value.generation}`;
  return names[id] ?? id;
}

/**
 * Each leaf under its path, as text.
 * @param {unknown} value
 * @param {string} path
 * @param {Names} names
 * @returns {[string, string][]}
 */
function leaves(value, path, names) {
  const owner = ownerName(value, names);
  if (owner !== null) return [[path, owner]];
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  const plain = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (entries.length === 0 || plain) return [[path, value === null ? "–" : brief(value)]];
  return entries.flatMap(([key, inner]) => leaves(inner, `${path}.${key}`, names));
}

/**
 * @param {Selected} selected
 * @param {boolean} hasOwner
 * @param {Names} names
 */
function fieldTable(selected, hasOwner, names) {
  /** @param {Fields?} fields */
  const flatten = (fields) =>
    new Map(Object.entries(fields ?? {}).flatMap(([name, value]) => leaves(value, name, names)));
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
 * @param {boolean} live Whether this is a match, which has slots, and no recording.
 */
function factList({ index, version, slot, spawner, death }, live) {
  const freed = death?.slot == null ? "none" : `${death.slot}, freed`;
  const facts = Object.entries({ index, version, slot: slot ?? freed, spawner })
    .filter(([name]) => live || name !== "slot")
    .map(([name, value]) => make("li", {}, `${name} `, make("b", {}, `${value}`)));
  return make("ul", { class: "facts" }, ...facts);
}

/** @param {Death} death */
function phaseList(death) {
  const phases = PHASES.map(([phase, name]) => {
    const frame = death[phase];
    const tint = frame === null ? "" : "tentative";
    return make("li", { class: tint }, make("b", {}, name), frame === null ? "–" : `at ${frame}`);
  });
  return make("ol", { class: "phases" }, ...phases);
}

/**
 * Who controls, owns and predicts it, and who sees which of its components.
 * @param {Selected} selected
 */
function ownerList({ controlled_by, owned_by, predicted_by, audiences }) {
  const most = audiences[0]?.components ?? [];
  /** @type {[string, string][]} */
  const views = audiences.map(({ owners, components }, position) => {
    const who = owners.join(", ");
    if (!components) return ["Not sent to", who];
    const lacks = most.filter((name) => !components.includes(name));
    const isSubset = position > 0 && components.length + lacks.length === most.length;
    const what = isSubset ? `the same without ${lacks.join(", ")}` : components.join(", ");
    return ["Sent to", `${who}: ${what || "no components"}`];
  });
  const terms = pairs([
    ["Controlled by", controlled_by],
    ["Owned by", owned_by],
    ["Predicted by", predicted_by.join(", ")],
    ...views,
  ]);
  return make("dl", { class: "pairs" }, ...terms);
}

/** @param {Death} death */
const obituary = ({ died, what }) =>
  `died in frame ${died}. ${what ? `It was ${what}.` : "It was gone before this page saw it."}`;

export class Selection {
  /** @type {string?} */
  #id = null;
  /** Only an entity that was alive while selected is followed, so a dead one can be looked at. */
  #wasAlive = false;
  /** @type {Death?} The death that the selection has moved on from. */
  #predecessor = null;

  get id() {
    return this.#id;
  }

  /** @param {string} id */
  pick(id) {
    this.#id = id;
    this.#wasAlive = false;
    this.#predecessor = null;
  }

  /**
   * Call it for every answer. With nothing selected, it picks the shown Owner's own entity.
   * @param {Answer} answer
   */
  follow({ selected, owner }) {
    if (this.#id === null) {
      this.#id = owner?.marks.find(({ role, label }) => role === "predicted" && label)?.id ?? null;
      // The Owner may still draw one that has died on the Authority.
      this.#wasAlive = this.#id !== null;
    }
    if (!selected || selected.id !== this.#id) return;
    this.#wasAlive ||= selected.role !== null;
    if (this.#wasAlive && selected.successor) {
      this.#id = selected.successor;
      this.#predecessor = selected.death;
    }
  }

  /** @param {Answer} answer */
  show({ selected, owner, traffic, names }) {
    if (!selected || selected.id !== this.#id) return;
    const { id, role, death } = selected;
    const absence = death ? "dead" : selected.owner ? "only on the Owner" : "not in this frame";
    byId("selection-caption").textContent = `${id} · ${role ? ROLES[role] : absence}`;
    /** @type {Node[]} */
    const parts = [factList(selected, traffic !== null)];
    if (death) parts.push(phaseList(death));
    if (death && !role) parts.push(make("p", { class: "fate" }, `It ${obituary(death)}`));
    if (death?.revived) {
      const [died, undone] = death.revived;
      const text = `Its death in frame ${died} was undone at ${undone}. No Owner heard of it.`;
      parts.push(make("p", { class: "undone" }, text));
    }
    if (this.#predecessor && role) {
      const before = this.#predecessor;
      const link = make("button", { type: "button", "data-entity": before.id }, before.id);
      const text = `, which died in frame ${before.died}.`;
      parts.push(make("p", { class: "fate" }, "It took the place of ", link, text));
    }
    parts.push(ownerList(selected));
    if (selected.authority ?? selected.owner) {
      parts.push(fieldTable(selected, owner !== null, names));
    }
    fill(byId("selection"), parts);
  }
}
