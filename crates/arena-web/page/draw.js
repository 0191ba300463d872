// Drawing the arena around the player's ship.

/** @typedef {[number, number]} Point */

/**
 * @typedef {object} Thing
 * @property {"ship" | "bullet" | "pickup" | "turret" | "gun"} kind
 * @property {Point} at
 * @property {Point} facing
 * @property {boolean} mine
 * @property {boolean} burning
 * @property {number?} health
 * @property {string?} name
 */

/**
 * @typedef {object} Picture
 * @property {number?} reach
 * @property {Thing[]} things
 * @property {[Point, Point][]} beams
 * @property {Point[]} blasts
 * @property {{rank: number, name: string?, score: number, mine: boolean}[]} leaders
 * @property {number} round_trip_ms
 * @property {number} corrections
 * @property {number} shots_kept
 */

/** The longer side of the window shows this many metres, which is all within the view's radius. */
const VIEW_METRES = 62;
const EFFECT_MS = 350;
const [MINE, OTHER] = ["#ffc14d", "#58b9ff"];

const SHAPES = {
  ship: new Path2D("M1.3 0L-1 .85L-.5 0L-1 -.85Z"),
  bullet: new Path2D("M.2 0L0 .08L-1.1 0L0 -.08Z"),
  pickup: new Path2D("M-.45 0H.45M0 -.45V.45"),
  turret: new Path2D("M-.6 -1.1H.6L1.2 0L.6 1.1H-.6L-1.2 0Z"),
  gun: new Path2D("M0 0H1.7"),
};
const FLAME = new Path2D("M-.8 0Q-1.2 .7 -3 0Q-1.2 -.7 -.8 0Z");

const STARS = Array.from({ length: 220 }, () => ({
  at: [Math.random(), Math.random()],
  nearness: 0.15 + 0.45 * Math.random(),
}));

export class Painter {
  #canvas;
  /** @type {Point} */
  #camera = [0, 0];
  /** @type {{began: number, from: Point, to?: Point}[]} */
  #effects = [];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /**
   * @param {Picture} picture
   * @param {number} now
   */
  paint({ things, reach, beams, blasts }, now) {
    this.#camera = things.find(({ kind, mine }) => kind === "ship" && mine)?.at ?? this.#camera;
    this.#effects = [
      ...this.#effects.filter(({ began }) => now - began < EFFECT_MS),
      ...beams.map(([from, to]) => ({ began: now, from, to })),
      ...blasts.map((from) => ({ began: now, from })),
    ];
    const pen = this.#begin();
    if (!pen || reach === null) return;
    drawFloor(pen, reach);
    drawStars(pen, this.#camera);
    for (const thing of things) drawThing(pen, thing);
    for (const { began, from, to } of this.#effects) {
      const age = (now - began) / EFFECT_MS;
      pen.globalAlpha = 1 - age;
      pen.strokeStyle = to ? "#ffffff" : "#ff6474";
      pen.beginPath();
      if (to) for (const end of [from, to]) pen.lineTo(...end);
      else pen.arc(...from, 1 + 4 * age, 0, 2 * Math.PI);
      pen.stroke();
    }
  }

  /** Clears the canvas, and readies it for drawing in metres with y up. */
  #begin() {
    const canvas = this.#canvas;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    const scale = Math.max(width, height) / VIEW_METRES;
    const [x, y] = this.#camera;
    pen?.reset();
    pen?.setTransform(scale, 0, 0, -scale, width / 2 - x * scale, height / 2 + y * scale);
    return pen;
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} reach
 */
function drawFloor(pen, reach) {
  pen.fillStyle = "#0f1420";
  pen.fillRect(-reach, -reach, 2 * reach, 2 * reach);
  pen.beginPath();
  for (let line = -reach; line < reach; line += 8) {
    pen.rect(line, -reach, 0, 2 * reach);
    pen.rect(-reach, line, 2 * reach, 0);
  }
  [pen.strokeStyle, pen.lineWidth] = ["#1b2438", 0.06];
  pen.stroke();
  [pen.strokeStyle, pen.lineWidth] = ["#3a4a70", 0.14];
  pen.strokeRect(-reach, -reach, 2 * reach, 2 * reach);
  pen.lineCap = pen.lineJoin = "round";
}

/**
 * Stars slide by more slowly than the floor, and wrap around the camera.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} camera
 */
function drawStars(pen, camera) {
  for (const { at, nearness } of STARS) {
    const [x, y] = camera.map((centre, axis) => {
      const turns = at[axis] - (centre * nearness) / VIEW_METRES;
      return centre + (turns - Math.round(turns)) * VIEW_METRES;
    });
    pen.fillStyle = `rgb(170 195 240 / ${nearness})`;
    pen.fillRect(x, y, 0.09, 0.09);
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Thing} thing
 */
function drawThing(pen, { kind, at, facing, mine, burning, health, name }) {
  const tint = kind === "pickup" ? "#5ee6a8" : mine ? MINE : OTHER;
  pen.save();
  pen.translate(...at);
  pen.fillStyle = pen.strokeStyle = tint;
  if (health !== null) {
    pen.fillRect(-1, -1.9, 2 * health, 0.15);
    pen.fillStyle = `${tint}30`;
    pen.fillRect(-1, -1.9, 2, 0.15);
    pen.fillStyle = tint;
  }
  if (name) {
    pen.save();
    pen.scale(1 / 16, -1 / 16);
    [pen.font, pen.textAlign] = ['12px -apple-system, "Segoe UI", Arial, sans-serif', "center"];
    pen.fillText(name, 0, -30);
    pen.restore();
  }
  pen.rotate(Math.atan2(facing[1], facing[0]));
  pen.fillStyle = mine || kind === "bullet" ? tint : `${tint}50`;
  // A wide, faint stroke is a glow that costs far less than a blur.
  pen.save();
  [pen.globalAlpha, pen.lineWidth] = [0.13, 0.7];
  pen.stroke(SHAPES[kind]);
  pen.restore();
  pen.fill(SHAPES[kind]);
  pen.stroke(SHAPES[kind]);
  pen.fillStyle = "#ff9457";
  if (burning) pen.fill(FLAME);
  pen.restore();
}
