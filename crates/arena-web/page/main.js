// Joining, the keys, and the loop that updates the Owner once for each frame drawn.

/** @import { Picture } from "./draw.js" */
import load, { Session } from "./arena_web.js";
import { Painter } from "./draw.js";

/** A hidden tab draws no frames, so a timer keeps its seat. */
const HIDDEN_INTERVAL_MS = 250;
const TEXT_INTERVAL_MS = 200;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

const form = find("#join", HTMLFormElement);
const painter = new Painter(find("#arena", HTMLCanvasElement));
/** @type {Set<string>} */
const held = new Set();
/** @type {Set<string>} A tap between two frames counts too. */
const tapped = new Set();
let textDue = 0;

/** @type {Session?} For the console: `(await import("./main.js")).session.world()`. */
export let session = null;

for (const button of find("#keys", HTMLElement).querySelectorAll("button")) {
  const press = () => {
    held.add(button.value);
    tapped.add(button.value);
    button.classList.add("held");
  };
  const release = () => {
    held.delete(button.value);
    button.classList.remove("held");
  };
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (!session || !button.dataset.keys?.split(" ").includes(event.code)) return;
    event.preventDefault();
    if (event.type === "keydown") press();
    else release();
  };
  addEventListener("keydown", onKey);
  addEventListener("keyup", onKey);
  addEventListener("blur", release);
  button.onpointerdown = press;
  button.onpointerup = button.onpointerleave = button.onpointercancel = release;
}

/** @param {unknown} error */
function stop(error) {
  session?.free();
  session = null;
  form.hidden = false;
  find("#trouble", HTMLElement).textContent = error instanceof Error ? error.message : `${error}`;
}

/**
 * @param {string} tag
 * @param {string | number} text
 */
const text = (tag, text) => Object.assign(document.createElement(tag), { textContent: `${text}` });

/** @param {Picture} picture */
function showText({ playing, things, leaders, round_trip_ms, corrections, shots_kept }) {
  const flying = things.some(({ kind, mine }) => kind === "ship" && mine);
  const status = playing ? (flying ? "" : "A new ship is on its way…") : "Joining…";
  const line = find("#status", HTMLElement);
  if (line.textContent !== status) line.textContent = status;

  const figures = Object.entries({
    "Round trip": `${round_trip_ms} ms`,
    "Spawns kept": shots_kept,
    Corrections: corrections,
  }).flatMap(([name, value]) => [text("dt", name), text("dd", value)]);
  find("#figures", HTMLElement).replaceChildren(...figures);

  const lines = leaders.map(({ name, score, mine }) => {
    const item = Object.assign(document.createElement("li"), { className: mine ? "mine" : "" });
    item.append(text("span", name ?? "…"), text("b", score));
    return item;
  });
  find("#leaders", HTMLElement).replaceChildren(...lines);
}

function update() {
  if (!session) return;
  const [left, right, thrust, fire, beam, boost] = "left right thrust fire beam boost"
    .split(" ")
    .map((key) => tapped.delete(key) || held.has(key));
  const now = performance.now();
  try {
    session.update(now, Number(left) - Number(right), thrust, fire, beam, boost);
  } catch (error) {
    stop(error);
    return;
  }
  /** @type {Picture} */
  const picture = JSON.parse(session.picture());
  painter.paint(picture, now);
  if (now < textDue) return;
  textDue = now + TEXT_INTERVAL_MS;
  showText(picture);
}

form.onsubmit = (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  try {
    session = new Session(`${fields.get("url")}`.trim(), `${fields.get("name")}`);
    form.hidden = true;
  } catch (error) {
    stop(error);
  }
};
addEventListener("pagehide", () => session?.leave());

await load().catch((error) => {
  stop(`The game cannot be loaded: ${error}`);
  throw error;
});
find("#join button", HTMLButtonElement).disabled = false;
setInterval(() => document.hidden && update(), HIDDEN_INTERVAL_MS);
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  update();
});
