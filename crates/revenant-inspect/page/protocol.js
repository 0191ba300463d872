// The types of what the page asks and is told. `src/question.rs` and `src/answer/` have the same.
// This is not served.

/** @typedef {number[]} Point Two coordinates or three. */
/** @typedef {"x" | "y" | "z"} Axis */
/** @typedef {Record<string, string>} Names What each Owner is called, by its id. */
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
 * @property {(string | {owner: string})[]} parts
 * @property {string} reason The parts, with the names that the Owners had in this answer.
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
 * @property {string?} successor
 * @property {string?} controlled_by
 * @property {string?} owned_by
 * @property {string[]} predicted_by
 * @property {{owners: string[], components: string[]?}[]} audiences
 */

/** @typedef {{is_unstable: boolean, trouble: string?, inputs_counted: number, silence_ms: number}} Health */

/**
 * @typedef {object} Link
 * @property {string} id
 * @property {string} name
 * @property {number} round_trip_ms
 * @property {number} loss
 * @property {Health} health
 * @property {Health?} own_health
 * @property {number} inputs_missed
 * @property {number} inputs_late
 * @property {number} inputs_refused
 * @property {number} bytes_sent
 */

/**
 * @typedef {object} Traffic
 * @property {[string, number][]} components
 * @property {[string, number][]} predicted_components
 * @property {Link[]} owners
 * @property {string[]} away
 */

/** @typedef {{address: string, is_ready: boolean, is_upgrade: boolean, frames_behind: number?, bytes_sent: number}} Standby */
/** @typedef {{standing: string, term: number, standby: Standby?, owner_standby_address: string?}} Succession */

/**
 * @typedef {object} Answer
 * @property {string} title
 * @property {string} run
 * @property {Control[]} controls
 * @property {string} announcement
 * @property {number} present
 * @property {number?} seeking
 * @property {[string, string][]} figures
 * @property {[Point, Point]?} bounds
 * @property {Axis} up
 * @property {Scene} authority
 * @property {Scene?} owner
 * @property {Listing?} listing
 * @property {Selected?} selected
 * @property {number} seen
 * @property {Sample[]} samples
 * @property {Entry[]} log
 * @property {Death[]} deaths
 * @property {Traffic?} traffic
 * @property {Succession?} succession
 * @property {Names} names
 */

export {};
