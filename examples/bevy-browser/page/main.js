// The keys, the canvas and the loop around a Bevy app.

import init, { Player } from "./bevy_browser.js";

const SIDE = 24;

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {Set<string>} */
const held = new Set();
addEventListener("keydown", (event) => held.add(event.code));
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

/** @type {(less: string, more: string) => number} */
const axis = (less, more) => Number(held.has(more)) - Number(held.has(less));

/** What was drawn last. @type {{ squares: number[] }} */
export const game = { squares: [] };

/** @param {Player} player */
function draw(player) {
  const squares = player.update(axis("ArrowLeft", "ArrowRight"), axis("ArrowUp", "ArrowDown"));
  game.squares = [...squares];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (let at = 0; at < squares.length; at += 3) {
    const [x, y, isOwn] = squares.subarray(at, at + 3);
    pen.fillStyle = isOwn ? "dodgerblue" : "tomato";
    pen.fillRect(x, y, SIDE, SIDE);
  }
}

/** @param {string} url */
async function play(url) {
  await init();
  const player = new Player(url);
  for (;;) {
    draw(player);
    // A hidden tab gets no animation frames, and the server would time it out.
    await new Promise((next) => {
      requestAnimationFrame(next);
      setTimeout(next, 100);
    });
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  form.hidden = true;
  play(String(new FormData(form).get("url")).trim()).catch((error) => {
    status.textContent = String(error);
    form.hidden = false;
  });
});
