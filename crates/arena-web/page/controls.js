// The keys and the buttons on the screen. An action is on while any of its keys or fingers is down.

export class Controls {
  /** @type {Map<string | number, HTMLButtonElement>} By a key's code or a pointer's id. */
  #down = new Map();
  /** @type {Set<string>} A tap between two frames counts too. */
  #tapped = new Set();
  /** @type {Set<string>} Keys that went down for the game. The browser gets nothing of them. */
  #claimed = new Set();
  #buttons;
  #isPlaying = false;

  /** @param {HTMLButtonElement[]} buttons Each has its action as `value`, and `data-keys`. */
  constructor(buttons) {
    this.#buttons = buttons;
    // Keys are followed outside a match too, so that one begins with them as they really are.
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    addEventListener("keyup", (event) => this.#onKeyUp(event));
    addEventListener("blur", () => this.#releaseAll());
    addEventListener("pagehide", () => this.#releaseAll());
    for (const button of buttons) {
      button.onpointerdown = (event) => {
        if (event.button === 0) this.#press(event.pointerId, button);
      };
      for (const type of /** @type {const} */ (["pointerup", "pointerleave", "pointercancel"])) {
        button.addEventListener(type, (event) => this.#release(event.pointerId));
      }
      // A long touch would open a menu.
      button.oncontextmenu = (event) => event.preventDefault();
    }
  }

  /** @param {boolean} isPlaying Whether the keys are the game's, and not the form's. */
  setPlaying(isPlaying) {
    this.#isPlaying = isPlaying;
    this.#tapped.clear();
  }

  /** The actions that are on, or have been since the last call. */
  take() {
    const actions = new Set(this.#tapped);
    for (const button of this.#down.values()) actions.add(button.value);
    this.#tapped.clear();
    return actions;
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    const button = this.#buttons.find(({ dataset }) =>
      dataset.keys?.split(" ").includes(event.code),
    );
    const isShortcut = event.altKey || event.ctrlKey || event.metaKey;
    const isForLeave = event.code === "Space" && document.activeElement?.id === "leave";
    if (!button || isShortcut || isForLeave) return;
    this.#press(event.code, button);
    if (this.#isPlaying) this.#claimed.add(event.code);
    // A key that is still down as the match ends must not type into the form.
    if (this.#claimed.has(event.code)) event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  #onKeyUp(event) {
    if (this.#claimed.delete(event.code)) event.preventDefault();
    // macOS does not report the keys that come up while Command is down.
    if (event.key === "Meta") this.#releaseAll();
    else this.#release(event.code);
  }

  /**
   * @param {string | number} source
   * @param {HTMLButtonElement} button
   */
  #press(source, button) {
    this.#down.set(source, button);
    this.#tapped.add(button.value);
    this.#light();
  }

  /** @param {string | number} source */
  #release(source) {
    this.#down.delete(source);
    this.#light();
  }

  #releaseAll() {
    this.#down.clear();
    this.#claimed.clear();
    this.#light();
  }

  #light() {
    const held = new Set(this.#down.values());
    for (const button of this.#buttons) button.classList.toggle("held", held.has(button));
  }
}
