// One picture of a world.

/** @import { Projection } from "./axes.js" */
/** @import { Mark, Point, Scene } from "./protocol.js" */
import { begin, colour } from "./dom.js";

const MARGIN = 10;
const STRETCH_MAX = 10;
const RADIUS_MIN = 1.6;
const PICK_DISTANCE_MAX = 24;
/** The highest baseline at which a label is whole. */
const LABEL_TOP = 11;
/** With more marks than this, labels would hide the picture. */
const LABELLED_MARKS_MAX = 600;
export const HALO_FRAMES = 60;

/**
 * A revival, with how many frames ago it was.
 * @typedef {{entity: string, age: number}} Halo
 */

/**
 * Traces a shape of radius `r` that faces along x, and says whether it is filled.
 * @param {CanvasRenderingContext2D} pen
 * @param {Mark["shape"]} shape
 * @param {number} r
 */
function trace(pen, shape, r) {
  pen.beginPath();
  if (shape === "arrow") {
    pen.moveTo(1.25 * r, 0);
    pen.lineTo(-r, 0.85 * r);
    pen.lineTo(-0.5 * r, 0);
    pen.lineTo(-r, -0.85 * r);
    pen.closePath();
  } else if (shape === "plume") {
    pen.moveTo(-0.8 * r, 0);
    pen.bezierCurveTo(-r, 0.8 * r, -1.8 * r, 0.4 * r, -3 * r, 0);
    pen.bezierCurveTo(-1.8 * r, -0.4 * r, -r, -0.8 * r, -0.8 * r, 0);
  } else if (shape === "line") {
    pen.moveTo(0, 0);
    pen.lineTo(r, 0);
  } else if (shape === "square") pen.roundRect(-r, -r, 2 * r, 2 * r, r / 4);
  else pen.arc(0, 0, r, 0, 2 * Math.PI);
  return shape !== "ring" && shape !== "line";
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} at
 * @param {number} radius
 * @param {string} tint
 * @param {string} caption
 */
function circle(pen, [x, y], radius, tint, caption) {
  pen.strokeStyle = pen.fillStyle = tint;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
  pen.fillText(caption, x, y + radius + 12);
}

export class Picture {
  #canvas;
  /** @type {{id: string, at: Point}[]} */
  #drawn = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(entity: string) => void} select
   */
  constructor(canvas, select) {
    this.#canvas = canvas;
    canvas.onpointerdown = ({ offsetX, offsetY }) => {
      let [nearest, least] = ["", PICK_DISTANCE_MAX];
      for (const { id, at } of this.#drawn) {
        const distance = Math.hypot(at[0] - offsetX, at[1] - offsetY);
        if (distance < least) [nearest, least] = [id, distance];
      }
      if (nearest) select(nearest);
    };
  }

  /**
   * @param {Scene} scene
   * @param {[Point, Point]?} bounds
   * @param {Projection} projection
   * @param {string?} selected
   * @param {Halo[]} halos
   */
  draw(scene, bounds, projection, selected, halos) {
    const { pen, width, height } = begin(this.#canvas);
    pen.textAlign = "center";
    if (!bounds) {
      pen.fillStyle = colour("faint");
      pen.fillText("No entity has a position to draw.", width / 2, height / 2);
      return;
    }
    const [[left, bottom], [right, top]] = bounds.map(projection.flatten);
    const [across, up] = [right - left || 1, top - bottom || 1];
    const scale = Math.min((width - 2 * MARGIN) / across, (height - 2 * MARGIN) / up);
    // Seen from the side, a wide and low world would be a thin strip.
    const room = Math.floor((height - 2 * MARGIN) / (up * scale));
    const stretch = projection.isFromSide ? Math.min(Math.max(room, 1), STRETCH_MAX) : 1;
    /** @type {(point: Point) => [number, number]} */
    const place = (point) => {
      const [x, y] = projection.flatten(point);
      return [
        width / 2 + (x - (left + right) / 2) * scale,
        height / 2 - (y - (bottom + top) / 2) * scale * stretch,
      ];
    };
    const floor = [across * scale, up * scale * stretch];
    drawFloor(pen, [(width - floor[0]) / 2, (height - floor[1]) / 2], floor[0], floor[1]);

    pen.lineCap = pen.lineJoin = "round";
    pen.lineWidth = 1.5;
    pen.strokeStyle = "#ffffffb0";
    pen.beginPath();
    for (const [from, to] of scene.streaks) {
      pen.moveTo(...place(from));
      pen.lineTo(...place(to));
    }
    pen.stroke();

    this.#drawn = scene.marks.map(({ id, at }) => ({ id, at: place(at) }));
    scene.marks.forEach((mark, position) => {
      const { at } = this.#drawn[position];
      const flat = flattenMark(mark, projection);
      const radius = Math.max(RADIUS_MIN, flat.radius * scale);
      drawMark(pen, flat, at, radius, scene.marks.length <= LABELLED_MARKS_MAX);
      if (mark.id === selected) circle(pen, at, radius * 1.3 + 5, "#ffffffc0", "");
    });
    for (const { entity, age } of halos) {
      const mark = this.#drawn.find(({ id }) => id === entity);
      pen.globalAlpha = Math.min(1, 2 - (2 * age) / HALO_FRAMES);
      if (mark) circle(pen, mark.at, 22 + age / 4, colour("revival"), "revived");
    }
    if (projection.caption) {
      pen.globalAlpha = 1;
      pen.textAlign = "left";
      pen.fillStyle = colour("text");
      const stretched = stretch > 1 ? `, heights ×${stretch}` : "";
      pen.fillText(projection.caption + stretched, 4, height - 4);
    }
  }
}

/**
 * A mark with its direction in the picture's plane. A line that points into the picture is shorter.
 * @param {Mark} mark
 * @param {Projection} projection
 * @returns {Mark}
 */
function flattenMark(mark, projection) {
  if (mark.facing?.length !== 3) return mark;
  const facing = projection.flatten(mark.facing);
  const share = Math.hypot(...facing) / (Math.hypot(...mark.facing) || 1);
  return { ...mark, facing, radius: mark.radius * (mark.shape === "line" ? share : 1) };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} corner
 * @param {number} width
 * @param {number} height
 */
function drawFloor(pen, [x, y], width, height) {
  pen.strokeStyle = "#151c2b";
  pen.beginPath();
  for (let line = 1; line < 8; line++) {
    pen.moveTo(x + (width * line) / 8, y);
    pen.lineTo(x + (width * line) / 8, y + height);
    pen.moveTo(x, y + (height * line) / 8);
    pen.lineTo(x + width, y + (height * line) / 8);
  }
  pen.stroke();
  pen.strokeStyle = "#2a3550";
  pen.strokeRect(x, y, width, height);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Mark} mark
 * @param {Point} at
 * @param {number} radius
 * @param {boolean} labelled
 */
function drawMark(pen, mark, [x, y], radius, labelled) {
  const dead = mark.role === "tentative";
  pen.strokeStyle = pen.fillStyle = colour(mark.role);
  if (!labelled && !dead && radius === RADIUS_MIN) {
    pen.fillRect(x - 1, y - 1, 2, 2);
    return;
  }
  pen.save();
  pen.translate(x, y);
  if (mark.facing) pen.rotate(-Math.atan2(mark.facing[1], mark.facing[0]));
  if (dead) pen.setLineDash([2, 3]);
  const filled = trace(pen, mark.shape, dead ? Math.max(radius, 3.5) : radius) && !dead;
  if (!filled || mark.shape !== "dot") pen.stroke();
  pen.globalAlpha = mark.shape === "dot" || mark.role === "predicted" ? 0.9 : 0.3;
  if (filled) pen.fill();
  pen.restore();
  if (!labelled) return;
  if (mark.label) pen.fillText(mark.label, x, Math.max(y - radius - 7, LABEL_TOP), 140);
  if (mark.gauge !== undefined && !dead) {
    pen.fillRect(x - 9, y + radius + 6, 18 * mark.gauge, 2);
    pen.fillStyle = "#ffffff20";
    pen.fillRect(x - 9, y + radius + 6, 18, 2);
  }
}

/**
 * The smallest area that holds `bounds` and every mark.
 * @param {[Point, Point]?} bounds
 * @param {Mark[]} marks
 */
export function widen(bounds, marks) {
  return marks.reduce((area, { at }) => {
    const [low, high] = area ?? [at, at];
    return /** @type {[Point, Point]} */ ([
      low.map((least, axis) => Math.min(least, at[axis] ?? least)),
      high.map((most, axis) => Math.max(most, at[axis] ?? most)),
    ]);
  }, bounds);
}
