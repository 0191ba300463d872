// The form for joining: its fields, what it remembers of them, and where a problem is shown.

/** @import { Problem } from "./problems.js" */
import { find, setText } from "./dom.js";
import { recallField, rememberField } from "./memory.js";
import { problemWithName } from "./problems.js";

/** @typedef {{url: string, name: string}} Entry */

export class JoinForm {
  #form = find("#join", HTMLFormElement);
  #fields = { url: find("#url", HTMLInputElement), name: find("#name", HTMLInputElement) };

  /** @param {(entry: Entry) => void} join Is called with fields that have passed their checks. */
  constructor(join) {
    for (const field of Object.values(this.#fields)) {
      field.value = recallField(field.id) ?? field.value;
      field.oninput = () => {
        rememberField(field.id, field.value);
        mark(field, "");
      };
    }
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const entry = { url: this.#fields.url.value.trim(), name: this.#fields.name.value.trim() };
      const problems = problemsWith(entry);
      if (problems.length > 0) this.show(...problems);
      else join(entry);
    };
  }

  /**
   * Shows the form with these problems, and puts the focus where the player has to go on.
   * @param {Problem[]} problems
   */
  show(...problems) {
    this.#form.hidden = false;
    /** @param {string | undefined} id */
    const messageAt = (id) => problems.find(({ field }) => field === id)?.message ?? "";
    const fields = Object.values(this.#fields);
    for (const field of fields) mark(field, messageAt(field.id));
    setText(find("#trouble", HTMLElement), messageAt(undefined));
    (fields.find(({ id }) => messageAt(id)) ?? this.#fields.url).focus();
  }

  hide() {
    this.#form.hidden = true;
  }
}

/** @param {Entry} entry */
function problemsWith({ url, name }) {
  /** @type {Problem[]} */
  const problems = [];
  if (!url) problems.push({ field: "url", message: "Paste the server's join URL here." });
  const ofName = problemWithName(name);
  if (ofName) problems.push(ofName);
  return problems;
}

/**
 * @param {HTMLInputElement} field
 * @param {string} message Empty if nothing is wrong.
 */
function mark(field, message) {
  field.setAttribute("aria-invalid", `${message !== ""}`);
  setText(find(`#${field.id}-problem`, HTMLElement), message);
}
