// Asks the game what there is to see, shows it, and asks again. A slow page just asks less often.

/** @import { Answer, Point, Scene } from "./protocol.js" */
import { Axes } from "./axes.js";
import { Controls } from "./controls.js";
import { DeathList } from "./deaths.js";
import { byId, fill, find, make, setText } from "./dom.js";
import { EntityList } from "./entities.js";
import { Log } from "./log.js";
import { Rates } from "./rates.js";
import { Selection } from "./selection.js";
import { setTitle, showStatus } from "./status.js";
import { STANDBY, showSuccession } from "./succession.js";
import { Timeline } from "./timeline.js";
import { showTraffic, totalsOf } from "./traffic.js";
import { Picture, widen } from "./world.js";

/** Text changes no faster than it can be read. */
const TEXT_INTERVAL_MS = 200;
const RETRY_MS = 1000;
/** The server says after 2 s that the game is not updating. A suspended process says nothing. */
const SILENCE_MS_MAX = 2500;

/** @type {Answer?} */
let latest = null;
/** @type {[Point, Point]?} */
let bounds = null;
let textDue = 0;

/** @param {string} entity */
function select(entity) {
  selection.pick(entity);
  textDue = 0;
}

const axes = new Axes();
const controls = new Controls();
const deaths = new DeathList();
const entities = new EntityList();
const log = new Log();
const rates = new Rates();
const selection = new Selection();
const timeline = new Timeline();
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

/**
 * @param {Answer} answer
 * @param {boolean} isCurrent
 */
function showNetwork({ traffic, succession, present }, isCurrent) {
  if (!traffic || !succession) return;
  if (isCurrent) {
    rates.add(totalsOf(traffic).set(STANDBY, succession.standby?.bytes_sent ?? 0), present);
  } else rates.forget();
  showTraffic(traffic, rates, isCurrent);
  showSuccession(succession, rates, isCurrent);
}

/** @param {Answer} answer */
function showText(answer) {
  setTitle(answer.title);
  document.body.classList.toggle("has-owner", answer.owner !== null);
  document.body.classList.toggle("recording", answer.traffic === null);
  byId("owner-section").hidden = answer.owner === null;
  setText("authority-caption", caption(answer.authority));
  if (answer.owner) setText("owner-caption", caption(answer.owner));
  const figures = answer.figures.map(([name, value]) =>
    make("div", {}, make("dt", {}, name), make("dd", { "data-figure": name }, value)),
  );
  fill(byId("figures"), figures);
  setText("announcement", answer.announcement);
  log.show(answer.names);
  entities.show(answer.authority.entities, selection.id);
  deaths.show(answer.deaths);
  selection.show(answer);
  showNetwork(answer, true);
}

/** @param {Answer} answer */
function draw(answer) {
  if (answer.seeking !== null) {
    setText("authority-caption", `going to frame ${answer.seeking}…`);
    textDue = 0;
    return;
  }
  if (performance.now() >= textDue) {
    textDue = performance.now() + TEXT_INTERVAL_MS;
    showText(answer);
  }
  bounds = answer.bounds ?? widen(bounds, answer.authority.marks);
  const projection = axes.projection(bounds, answer);
  authority.draw(answer.authority, bounds, projection, selection.id, timeline.halos());
  if (answer.owner) owner.draw(answer.owner, bounds, projection, selection.id, []);
  timeline.draw();
}

/** @param {string} trouble */
function showTrouble(trouble) {
  showStatus(trouble);
  if (latest) showNetwork(latest, false);
}

/** @returns {Promise<Answer?>} The answer. If there is none, the page says why. */
async function ask() {
  const list = entities.ask();
  const done = controls.take();
  const question = { seen: latest?.seen ?? 0, selected: selection.id, ...list.question, ...done };
  const silence = setTimeout(showTrouble, SILENCE_MS_MAX, "The game is not answering.");
  try {
    const response = await fetch("look", { method: "POST", body: JSON.stringify(question) });
    if (response.ok) {
      /** @type {Answer?} */
      const answer = await response.json();
      list.receive(answer?.listing ?? null);
      if (!answer) showTrouble("The game is not updating.");
      return answer;
    }
    showTrouble(`The inspector refuses this page: ${await response.text()}.`);
  } catch {
    showTrouble("The game has stopped.");
  } finally {
    clearTimeout(silence);
  }
  await new Promise((resume) => setTimeout(resume, RETRY_MS));
  return null;
}

for (;;) {
  // Waiting for the browser too keeps a hidden tab from asking at all.
  const [answer] = await Promise.all([ask(), new Promise(requestAnimationFrame)]);
  if (!answer) continue;
  // Another match or recording has started at this address.
  if (latest && answer.run !== latest.run) break;
  latest = answer;
  showStatus("");
  selection.follow(answer);
  timeline.add(answer);
  log.add(answer.log);
  controls.show(answer.controls);
  draw(answer);
}
location.reload();
