// Whether this Authority has the match, and who would take it over.

/** @import { Standby, Succession } from "./protocol.js" */
/** @import { Rates } from "./rates.js" */
import { byId, fill, pairs } from "./dom.js";

/** The key of the standby's rate. */
export const STANDBY = "standby";

/** @param {Standby} standby */
function readiness({ is_ready, is_upgrade }) {
  const state = is_ready ? "ready to take over" : "loading the match";
  return is_upgrade ? `a newer build, ${state}` : state;
}

/**
 * @param {Succession} succession
 * @param {Rates} rates
 * @param {boolean} isCurrent False once the game has stopped answering.
 */
export function showSuccession(
  { standing, term, standby, owner_standby_address },
  rates,
  isCurrent,
) {
  const terms = pairs([
    ["State", isCurrent ? standing : "unknown"],
    ["Term", `${term}`],
    ["Standby", standby ? readiness(standby) : "none"],
    ["Its address", standby?.address],
    ["Frames behind", standby?.frames_behind?.toString()],
    ["Sent to it", standby && rates.text(STANDBY)],
    ["The Owner would go to", owner_standby_address],
  ]);
  fill(byId("succession"), terms);
}
