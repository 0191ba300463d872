// `.ci/web --firefox` builds what this needs, and runs it.

import test from "node:test";
import { finishAndAgree, NAME } from "../agreement.js";
import { servePage, start, until } from "../rig.js";
import { KEYS, openInFirefox } from "./firefox.js";

// WebDriver's scripts have modules of their own, so the import is made by the page.
const ASK = `
  const [method] = arguments;
  return window.eval("import('./main.js')").then(({ session }) => {
    if (!session) throw new Error(document.querySelector("#join").innerText);
    return JSON.parse(session[method]());
  });`;

const IS_SEATED = `
  const problem = [...document.querySelectorAll(".problem")].find((line) => line.textContent);
  if (problem) throw new Error(problem.textContent);
  return document.querySelector("#leaders .mine span")?.textContent === arguments[0];`;

/**
 * @param {import("node:test").TestContext} t
 * @param {string[]} flags
 */
async function playAndAgree(t, ...flags) {
  const referee = start(t, "examples/referee", ...flags);
  const firefox = await openInFirefox(t, await servePage(t, "arena-web"));
  await firefox.fill("#url", await referee.printed(/https:\S+/));
  await firefox.fill("#name", NAME + KEYS.enter);
  await until("a seat", () => firefox.run(IS_SEATED, NAME));

  await firefox.hold(KEYS.up, KEYS.left, " ");
  await finishAndAgree(t, referee, (method) => firefox.run(ASK, method));
}

test("an Owner in Firefox and a native bot play on one Authority, and agree with it", (t) =>
  playAndAgree(t));

test("where UDP goes unanswered, Firefox falls back on WebSocket and agrees", (t) =>
  playAndAgree(t, "--no-udp"));
