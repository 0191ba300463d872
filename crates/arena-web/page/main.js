// Joining and leaving, and the loop that updates the Owner once for each frame drawn.
// The page shows the arena exactly while there is a session, and the form otherwise.

/** @import { Picture } from "./draw.js" */
/** @import { Entry } from "./form.js" */
/** @import { Ending, Problem } from "./problems.js" */
import load, { Session } from "./arena_web.js";
import { Controls } from "./controls.js";
import { find } from "./dom.js";
import { Painter } from "./draw.js";
import { JoinForm } from "./form.js";
import { forgetSeat, recallSeat, rememberSeat } from "./memory.js";
import { showPanels } from "./panels.js";
import { problemOfEnding } from "./problems.js";

/** A hidden tab draws no frames, so a timer keeps its seat. */
const HIDDEN_INTERVAL_MS = 250;
const PANEL_INTERVAL_MS = 200;

const game = find("#game", HTMLElement);
const canvas = find("#arena", HTMLCanvasElement);
const painter = new Painter(canvas);
const controls = new Controls([...find("#keys", HTMLElement).querySelectorAll("button")]);
const form = new JoinForm(join);
/** @type {Promise<Problem | undefined>} */
const loading = load().then(
  () => undefined,
  (error) => ({ message: `The game cannot be loaded: ${messageOf(error)}` }),
);

/** @type {Session?} For the console: `(await import("./main.js")).session.world()`. */
export let session = null;
/** What the session was started with, and when. */
let visit = { url: "", name: "", began: 0, isReturning: false };
let panelsDue = 0;

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : `${error}`);

/** @param {Entry} entry */
async function join({ url, name }) {
  const failure = await loading;
  if (failure) return form.show(failure);
  // The form may have been sent twice while the game was loading.
  if (session) return;
  const seatKey = recallSeat(url);
  try {
    session = new Session(url, name, seatKey);
  } catch (error) {
    return form.show({ field: "url", message: messageOf(error) });
  }
  visit = { url, name, began: performance.now(), isReturning: seatKey !== undefined };
  form.hide();
  game.hidden = false;
  canvas.focus();
  controls.setPlaying(true);
  panelsDue = 0;
  update();
}

/** @param {Problem[]} problems */
function stop(...problems) {
  const ended = session;
  session = null;
  controls.setPlaying(false);
  game.hidden = true;
  form.show(...problems);
  ended?.free();
}

/**
 * If the goodbye may not reach the server, the seat's key is kept. The next join then takes that
 * seat again, and leaves no double of the player behind.
 * @param {boolean} mayGoUnheard
 */
function leave(mayGoUnheard) {
  if (!session) return;
  const seatKey = session.seat_key();
  if (seatKey && mayGoUnheard) rememberSeat(visit.url, seatKey);
  session.leave();
  stop();
}

/** @param {Ending} ending */
function end(ending) {
  if (visit.isReturning && ending.cause === "seat lost") {
    // The goodbye did arrive, so the player needs a new seat.
    forgetSeat(visit.url);
    stop();
    join(visit);
  } else {
    stop(problemOfEnding(ending, visit.url));
  }
}

function update() {
  if (!session) return;
  const now = performance.now();
  const on = controls.take();
  const turn = Number(on.has("left")) - Number(on.has("right"));
  try {
    session.update(now, turn, on.has("thrust"), on.has("fire"), on.has("beam"), on.has("boost"));
  } catch (error) {
    return stop({ message: `The game has stopped: ${messageOf(error)}` });
  }
  const ending = session.ending();
  if (ending) return end(JSON.parse(ending));
  if (visit.isReturning && session.seat_key()) {
    forgetSeat(visit.url);
    visit.isReturning = false;
  }

  /** @type {Picture} */
  const picture = JSON.parse(session.picture());
  painter.paint(picture, now);
  if (now < panelsDue) return;
  panelsDue = now + PANEL_INTERVAL_MS;
  showPanels(picture, session.link(), now - visit.began);
}

find("#leave", HTMLButtonElement).onclick = () => leave(session?.link() !== "good");
// The browser may keep the page, and show it again as it is now when the player presses Back.
addEventListener("pagehide", () => leave(true));

form.show();
loading.then((failure) => failure && form.show(failure));
setInterval(() => document.hidden && update(), HIDDEN_INTERVAL_MS);
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  update();
});
