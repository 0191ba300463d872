// The types of what the page asks and is told. `src/question.rs` and `src/answer/` have the same.
// This is not served.

/** @typedef {[number, number]} Point */
/** @typedef {"predicted" | "echo" | "unseen" | "tentative" | "alive"} Role */
/** @typedef {Record<string, unknown>} Fields */

/**
 * @typedef {object} Mark
 * @property {string} id
 * @property {Role} role
 * @property {Point} at
 * @property {"dot" | "ring" | "square" | "arrow" | "line" | "plume"} shape
 * @property {number} radius
 * @property {Point} [facing]
 * @property {string} [label]
 * @property {number} [gauge]
 */

/** @typedef {{caption: string, entities: number, stride: number, marks: Mark[], streaks: [Point, Point][]}} Scene */

/**
 * @typedef {{label: string, value: number} & (
 *   {kind: "slider", min: number, max: number, unit: string} |
 *   {kind: "switch" | "button"} |
 *   {kind: "key", codes: string[]})} Control
 */

/** @typedef {{id: string, index: number, role: Role, construct: boolean, label: string?, components: string[]}} Row */
/** @typedef {{rows: Row[], next: number?}} Listing */
/** @typedef {{present: number, horizon: number, owner: [number, number]?}} Sample */

/**
 * @typedef {object} Entry
 * @property {"rollback" | "revival" | "correction" | "notice"} kind
 * @property {number} frame
 * @property {number} from
 * @property {string?} entity
 * @property {string} reason
 */

/**
 * @typedef {object} Death
 * @property {string} id
 * @property {string} what
 * @property {number?} slot
 * @property {number} died
 * @property {number?} tentative
 * @property {number?} committed
 * @property {number?} sent
 * @property {number?} applied
 * @property {[number, number]?} revived
 */

/**
 * @typedef {object} Selected
 * @property {string} id
 * @property {number} index
 * @property {number} version
 * @property {number?} slot
 * @property {string?} spawner
 * @property {Role?} role
 * @property {Fields?} authority
 * @property {Fields?} owner
 * @property {Death?} death
 */

/** @typedef {{id: string, name: string, round_trip_ms: number, loss: number, inputs_late: number, bytes_sent: number}} Link */
/** @typedef {{components: [string, number][], owners: Link[]}} Traffic */

/**
 * @typedef {object} Answer
 * @property {string} title
 * @property {Control[]} controls
 * @property {number} present
 * @property {[string, string][]} figures
 * @property {[Point, Point]?} bounds
 * @property {Scene} authority
 * @property {Scene?} owner
 * @property {Listing?} listing
 * @property {Selected?} selected
 * @property {number} seen
 * @property {Sample[]} samples
 * @property {Entry[]} log
 * @property {Death[]} deaths
 * @property {Traffic?} traffic
 */

export {};
