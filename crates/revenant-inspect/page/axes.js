// Which way the pictures look at a three-dimensional game.

/** @import { Answer, Axis, Point } from "./protocol.js" */
import { byId, make } from "./dom.js";

/**
 * @typedef {object} Projection
 * @property {(point: Point) => Point} flatten Gives the coordinates to the right and upwards.
 * @property {boolean} isFromSide Whether upwards in the picture is up in the game.
 * @property {string} caption
 */

/** @type {Axis[]} */
const AXES = ["x", "y", "z"];
/** @type {Projection} */
const FLAT = { flatten: (point) => point, isFromSide: false, caption: "" };

export class Axes {
  /** @type {Axis?} */
  #chosen = null;
  #buttons = AXES.map((axis) => {
    const label = `Look along ${axis}`;
    const button = make("button", { type: "button", "aria-label": label }, axis);
    button.onclick = () => {
      this.#chosen = axis;
    };
    return byId("axes").appendChild(button);
  });

  /**
   * The buttons appear once the game shows a third coordinate.
   * @param {[Point, Point]?} bounds
   * @param {Answer} answer
   * @returns {Projection}
   */
  projection(bounds, { up, authority }) {
    if (bounds?.[0].length === 3 || authority.marks[0]?.at.length === 3) this.#chosen ??= up;
    const along = this.#chosen;
    if (!along) return FLAT;
    byId("axes").hidden = false;
    this.#buttons.forEach((button, position) => {
      button.ariaPressed = String(AXES[position] === along);
    });
    const plane = AXES.filter((axis) => axis !== along);
    if (plane[0] === up) plane.reverse();
    const [right, upwards] = plane.map((axis) => AXES.indexOf(axis));
    return {
      flatten: (point) => (point.length === 3 ? [point[right], point[upwards]] : point),
      isFromSide: along !== up,
      caption: `${plane[0]} →  ${plane[1]} ↑`,
    };
  }
}
