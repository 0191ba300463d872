// A chart of the clocks over the recent past, with its rollbacks, revivals and corrections.

/** @import { Answer, Entry, Sample } from "./protocol.js" */
import { begin, colour, find } from "./dom.js";
import { HALO_FRAMES } from "./world.js";

const FRAMES_SHOWN = 480;
const ENTRIES_MAX = 300;

export class Timeline {
  #canvas = find("timeline", HTMLCanvasElement);
  /** @type {Sample[]} */
  #samples = [];
  /** @type {Entry[]} */
  #entries = [];
  #present = 0;

  /** @param {Answer} answer */
  add({ samples, log, present }) {
    this.#present = present;
    /** @param {number} frame */
    const shown = (frame) => frame > present - FRAMES_SHOWN;
    this.#samples = [...this.#samples, ...samples].filter((sample) => shown(sample.present));
    this.#entries = [...this.#entries, ...log].filter(({ frame }) => shown(frame));
    this.#entries = this.#entries.slice(-ENTRIES_MAX);
  }

  /** The revivals that are still marked in the Authority's picture. */
  halos() {
    return this.#entries.flatMap(({ kind, entity, frame }) => {
      const age = this.#present - frame;
      return kind === "revival" && entity && age < HALO_FRAMES ? [{ entity, age }] : [];
    });
  }

  draw() {
    const { pen, width, height } = begin(this.#canvas);
    const samples = this.#samples;
    /** @type {[string, string, (sample: Sample) => number | undefined][]} */
    const series = [
      ["Owner predicts", "predicted", (sample) => sample.owner?.[0]],
      ["Present", "text", (sample) => sample.present],
      ["Horizon", "tentative", (sample) => sample.horizon],
      ["Owner's Echoes", "echo", (sample) => sample.owner?.[1]],
    ];
    const offsets = series.map(([, , frame]) =>
      samples.map((sample) => (frame(sample) ?? Number.NaN) - sample.present),
    );
    const depths = this.#entries.map(({ from, frame }) => from - frame);
    const known = [...offsets.flat(), ...depths].filter((offset) => Math.abs(offset) < 200);
    const [low, high] = [Math.min(-12, ...known) - 2, Math.max(8, ...known) + 2];
    const right = width - 122;
    /** @param {number} frame */
    const x = (frame) => right - ((this.#present - frame) / FRAMES_SHOWN) * right;
    /** @param {number} offset */
    const y = (offset) => 4 + ((high - offset) / (high - low)) * (height - 8);

    // Between the present and the horizon lies what can still be rolled back.
    pen.beginPath();
    for (const { present, horizon } of samples) pen.lineTo(x(present), y(horizon - present));
    pen.lineTo(right, y(0));
    pen.lineTo(x(samples[0]?.present ?? this.#present), y(0));
    pen.fillStyle = `${colour("tentative")}30`;
    pen.fill();

    let free = 0;
    series.forEach(([name, tint], position) => {
      const last = offsets[position].at(-1) ?? Number.NaN;
      if (Number.isNaN(last)) return;
      pen.strokeStyle = pen.fillStyle = colour(tint);
      pen.lineWidth = 1.25;
      pen.beginPath();
      offsets[position].forEach((offset, at) => {
        pen.lineTo(x(samples[at].present), y(offset));
      });
      pen.stroke();
      const below = series.length - 1 - position;
      free = Math.min(Math.max(y(last) + 4, free + 13), height - 4 - 13 * below);
      const figure = name === "Present" ? "" : ` ${last > 0 ? "+" : ""}${Math.round(last)}`;
      pen.fillText(name + figure, right + 8, free);
    });

    for (const { kind, frame, from } of this.#entries.filter(({ kind }) => kind !== "notice")) {
      pen.fillStyle = colour(kind);
      pen.beginPath();
      if (kind === "rollback") pen.rect(x(frame) - 1.5, y(0), 3, y(from - frame) - y(0));
      else if (kind === "revival") pen.arc(x(frame), y(from - frame), 4.5, 0, 2 * Math.PI);
      else pen.rect(x(frame) - 1.5, 3, 3, 9);
      pen.fill();
    }
  }
}
