// The text over the arena: how the link is doing, the figures and the scores.

/** @import { Picture } from "./draw.js" */
/** @import { Link } from "./arena_web.js" */
import { find, make, setText } from "./dom.js";

/** With no failures behind it, a join has succeeded or failed by now. */
const SLOW_JOIN_MS = 6000;

/** @type {Partial<Record<Link, string>>} */
const WARNINGS = {
  unstable: "The connection is unstable.",
  lost: "The connection is lost. Trying to get back to your seat…",
};
const SLOW_JOIN =
  "This is taking long. After failed tries a browser waits before the next, and reloading the page ends that wait.";

/**
 * @param {Picture} picture
 * @param {Link} link
 * @param {number} ageMs How long ago the player asked to join.
 */
export function showPanels(picture, link, ageMs) {
  const isFlying = picture.things.some(({ kind, mine }) => kind === "ship" && mine);
  let status = "";
  if (link === "joining") status = "Joining…";
  if (link === "good" && !isFlying) status = "A new ship is on its way…";
  setText(find("#status", HTMLElement), status);

  const isSlow = link === "joining" && ageMs > SLOW_JOIN_MS;
  setText(find("#warning", HTMLElement), isSlow ? SLOW_JOIN : (WARNINGS[link] ?? ""));
  setText(find("#leave", HTMLElement), link === "joining" ? "Cancel" : "Leave");

  const hasLink = link === "good" || link === "unstable";
  find("#figures", HTMLElement).replaceChildren(...(hasLink ? figures(picture) : []));
  find("#leaders", HTMLElement).replaceChildren(...picture.leaders.map(line));
}

/** @param {Picture} picture */
function figures({ round_trip_ms, shots_kept, corrections }) {
  return Object.entries({
    "Round trip": `${round_trip_ms} ms`,
    "Spawns kept": shots_kept,
    Corrections: corrections,
  }).flatMap(([name, value]) => [make("dt", name), make("dd", value)]);
}

/** @param {Picture["leaders"][number]} standing */
function line({ rank, name, score, mine }) {
  const item = document.createElement("li");
  item.classList.toggle("mine", mine);
  item.append(make("small", rank), make("span", name ?? "…"), make("b", score));
  return item;
}
