// Asks the game what there is to see, shows it, and asks again. A slow page just asks less often.

/** @import { Answer, Point, Scene } from "./protocol.js" */
import { Controls } from "./controls.js";
import { byId, fill, find, make } from "./dom.js";
import { EntityList } from "./entities.js";
import { showDeaths, showSelection } from "./selection.js";
import { Timeline } from "./timeline.js";
import { TrafficTables } from "./traffic.js";
import { Picture, widen } from "./world.js";

/** Text changes no faster than it can be read. */
const TEXT_INTERVAL_MS = 200;
const RETRY_MS = 2000;

/** @type {string?} */
let selected = null;
/** @type {[Point, Point]?} */
let bounds = null;
let seen = 0;
let textDue = 0;

/** @param {string} entity */
function select(entity) {
  selected = entity;
  textDue = 0;
}

const controls = new Controls();
const entities = new EntityList();
const timeline = new Timeline();
const traffic = new TrafficTables();
const authority = new Picture(find("authority", HTMLCanvasElement), select);
const owner = new Picture(find("owner", HTMLCanvasElement), select);

addEventListener("click", ({ target }) => {
  const item = target instanceof Element ? target.closest("[data-entity]") : null;
  const entity = item?.getAttribute("data-entity");
  if (entity) select(entity);
});

/** @param {Scene} scene */
function caption({ caption, entities, stride }) {
  const sample = stride > 1 ? ` · 1 in ${stride} drawn` : "";
  return `${caption} · ${entities.toLocaleString("en")} entities${sample}`;
}

/** @param {Answer} answer */
function showText(answer) {
  document.title = `${answer.title} · Revenant`;
  byId("title").textContent = answer.title;
  document.body.classList.toggle("has-owner", answer.owner !== null);
  document.body.classList.toggle("recording", answer.traffic === null);
  byId("owner-section").hidden = answer.owner === null;
  byId("authority-caption").textContent = caption(answer.authority);
  if (answer.owner) byId("owner-caption").textContent = caption(answer.owner);
  const figures = answer.figures.map(([name, value]) =>
    make("div", {}, make("dt", {}, name), make("dd", { "data-figure": name }, value)),
  );
  fill(byId("figures"), figures);
  timeline.list();
  entities.show(answer.authority.entities, selected);
  showDeaths(answer.deaths);
  if (answer.traffic) traffic.show(answer.traffic, answer.present);
  if (answer.selected) {
    showSelection(answer.selected, answer.owner !== null, answer.traffic !== null);
  }
}

/** @param {Answer} answer */
function draw(answer) {
  if (performance.now() >= textDue) {
    textDue = performance.now() + TEXT_INTERVAL_MS;
    showText(answer);
  }
  bounds = answer.bounds ?? widen(bounds, answer.authority.marks);
  authority.draw(answer.authority, bounds, selected, timeline.halos());
  if (answer.owner) owner.draw(answer.owner, bounds, selected, []);
  timeline.draw();
}

/** @returns {Promise<Answer | string>} The answer, or why there is none. */
async function ask() {
  const list = entities.ask();
  const body = JSON.stringify({ seen, selected, ...list.question, ...controls.take() });
  try {
    const response = await fetch("look", { method: "POST", body });
    if (!response.ok) return await response.text();
    /** @type {Answer?} */
    const answer = await response.json();
    list.receive(answer?.listing ?? null);
    return answer ?? "The game is not updating.";
  } catch {
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
    return "The game has stopped.";
  }
}

for (;;) {
  // Waiting for the browser too keeps a hidden tab from asking at all.
  const [answer] = await Promise.all([ask(), new Promise(requestAnimationFrame)]);
  const trouble = typeof answer === "string" ? answer : "";
  if (byId("status").textContent !== trouble) byId("status").textContent = trouble;
  if (typeof answer === "string") continue;
  // Another match has started at this address.
  if (answer.seen < seen) location.reload();
  seen = answer.seen;
  selected ??= answer.owner?.marks.find((m) => m.role === "predicted" && m.label)?.id ?? null;
  timeline.add(answer);
  controls.show(answer.controls);
  draw(answer);
}
