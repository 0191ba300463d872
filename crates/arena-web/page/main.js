// Joining, the keys, and the loop that updates the Owner once for each frame drawn.

/** @import { Picture } from "./draw.js" */
import load, { Session } from "./arena_web.js";
import { Painter } from "./draw.js";

/** A hidden tab draws no frames, so a timer keeps its seat. */
const HIDDEN_INTERVAL_MS = 250;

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

/** @type {Session?} For the console: `(await import("./main.js")).session.world()`. */
export let session = null;

for (const button of find("#keys", HTMLElement).querySelectorAll("button")) {
  const press = () => {
    held.add(button.value);
    tapped.add(button.value);
  };
  const release = () => held.delete(button.value);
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

/** @param {Picture} picture */
function showText({ playing, leaders, round_trip_ms, corrections }) {
  const figures = `Round trip ${round_trip_ms} ms\n${corrections} corrections`;
  find("#status", HTMLElement).textContent = playing ? figures : "Joining…";
  const lines = leaders.map(([name, score]) =>
    Object.assign(document.createElement("li"), { textContent: `${name ?? "…"}: ${score}` }),
  );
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

await load();
find("#join button", HTMLButtonElement).disabled = false;
setInterval(() => document.hidden && update(), HIDDEN_INTERVAL_MS);
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  update();
});
