// The game's own sliders, buttons and keys.

/** @import { Control } from "./protocol.js" */
import { byId, make } from "./dom.js";

/** Keeps a question within its size, however long the last one took. */
const PRESSES_MAX = 64;

/** @type {Record<string, string>} */
const KEY_CAPS = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };

/** @param {string} code */
const keyCap = (code) => KEY_CAPS[code] ?? code.replace(/^(Key|Digit)|(Left|Right)$/g, "");

export class Controls {
  /** @type {Record<string, number>} */
  #set = {};
  /** @type {string[]} A label is here once for each press. */
  #pressed = [];
  /** @type {Map<string, string>} The label of each key or pointer that is down. */
  #down = new Map();
  #wasHolding = false;
  /** @type {Map<string, string>} The label for each key's code. */
  #keys = new Map();
  /** @type {Map<string, (value: number) => void>} */
  #displays = new Map();

  constructor() {
    addEventListener("keydown", (event) => {
      const label = this.#keys.get(event.code);
      const typing = event.target instanceof HTMLInputElement;
      if (!label || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat) this.#hold(event.code, label);
    });
    addEventListener("keyup", (event) => {
      if (this.#down.delete(event.code)) event.preventDefault();
    });
    addEventListener("blur", () => this.#down.clear());
  }

  /**
   * @param {string} source
   * @param {string} label
   */
  #hold(source, label) {
    this.#down.set(source, label);
    this.#pressed.push(label);
  }

  /** What has been done since the last question. */
  take() {
    const held = [...this.#down.values()];
    const done = {
      set: this.#set,
      pressed: this.#pressed.slice(0, PRESSES_MAX),
      held: held.length > 0 || this.#wasHolding ? held : null,
    };
    this.#set = {};
    this.#pressed = [];
    this.#wasHolding = held.length > 0;
    return done;
  }

  /** @param {Control[]} controls */
  show(controls) {
    byId("controls").hidden = controls.length === 0;
    for (const control of controls) {
      const display = this.#displays.get(control.label) ?? this.#build(control);
      this.#displays.set(control.label, display);
      display(this.#set[control.label] ?? control.value);
    }
  }

  /**
   * @param {Control} control
   * @returns {(value: number) => void}
   */
  #build(control) {
    const { label } = control;
    if (control.kind === "slider") return this.#buildSlider(control);
    const button = make("button", { type: "button" }, label);
    /** @param {boolean} on */
    const light = (on) => {
      if (button.ariaPressed !== String(on)) button.ariaPressed = String(on);
    };
    byId(control.kind === "key" ? "keys" : "buttons").append(button);
    if (control.kind === "key") {
      for (const code of control.codes) this.#keys.set(code, label);
      button.append(make("kbd", {}, keyCap(control.codes[0] ?? "")));
      button.onpointerdown = (event) => {
        button.setPointerCapture(event.pointerId);
        this.#hold(`pointer ${event.pointerId}`, label);
      };
      button.onlostpointercapture = (event) => this.#down.delete(`pointer ${event.pointerId}`);
      button.oncontextmenu = (event) => event.preventDefault();
      return () => light([...this.#down.values()].includes(label));
    }
    if (control.kind === "button") {
      button.onclick = () => this.#pressed.push(label);
      return () => {};
    }
    button.onclick = () => {
      this.#set[label] = Number(button.ariaPressed !== "true");
      light(this.#set[label] === 1);
    };
    return (value) => light(value === 1);
  }

  /**
   * @param {Control & {kind: "slider"}} slider
   * @returns {(value: number) => void}
   */
  #buildSlider({ label, min, max, unit }) {
    const input = make("input", { type: "range", min: `${min}`, max: `${max}` });
    const output = make("output");
    input.ariaLabel = label;
    input.oninput = () => {
      this.#set[label] = input.valueAsNumber;
    };
    // A slider that kept the focus would take the arrow keys from the game.
    input.onpointerup = () => {
      if (this.#keys.size > 0) input.blur();
    };
    byId("sliders").append(make("label", {}, label, output, input));
    return (value) => {
      if (input.valueAsNumber !== value) input.valueAsNumber = value;
      if (output.value !== `${value} ${unit}`) output.value = `${value} ${unit}`;
    };
  }
}
