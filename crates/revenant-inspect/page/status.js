// Whether the page is current. If it is not, a banner says so over every part of it.

import { setText } from "./dom.js";

let title = "Revenant";

/** @param {string} text */
export function setTitle(text) {
  title = `${text} · Revenant`;
  document.title = title;
  setText("title", text);
}

/** @param {string} trouble Why there is no answer, or nothing if there is one. */
export function showStatus(trouble) {
  setText("status", trouble && `${trouble} What you see is out of date.`);
  document.body.classList.toggle("stale", trouble !== "");
  const tab = trouble ? `No answer · ${title}` : title;
  if (document.title !== tab) document.title = tab;
}
