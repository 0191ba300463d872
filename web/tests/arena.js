// Working the arena's page in Chromium, as a player would.

import { open, servePage, start } from "./rig.js";

/** @typedef {import("playwright-core").Page} Page */

/** Drawing is most of a test's cost, so the window is small. */
const VIEWPORT = { width: 480, height: 480 };

/**
 * Starts a referee with these flags, and opens the page.
 * @param {import("node:test").TestContext} t
 * @param {string[]} flags
 * @param {Parameters<typeof open>[2]} options
 */
export async function openArena(t, flags = [], options = {}) {
  const referee = start(t, "examples/referee", ...flags);
  const opened = await open(t, await servePage(t, "arena-web"), { viewport: VIEWPORT, ...options });
  return { ...opened, referee, url: await referee.printed(/https:\S+/) };
}

/**
 * Fills the form in and sends it.
 * @param {Page} page
 * @param {string} url
 * @param {string} name
 */
export async function submit(page, url, name) {
  await page.getByLabel("Join URL").fill(url);
  await page.getByLabel("Your name").fill(name);
  await page.getByRole("button", { name: "Join" }).click();
}

/**
 * Waits until the player's own line on the board has this name. It fails if the form reports a problem.
 * @param {Page} page
 * @param {string} name
 */
export async function seated(page, name) {
  const problem = page.getByRole("alert").filter({ hasText: /\S/ });
  await page.locator("#leaders .mine:visible", { hasText: name }).or(problem).waitFor();
  if (await problem.isVisible()) throw new Error(await problem.innerText());
}

/**
 * @param {Page} page
 * @param {string} url
 * @param {string} name
 */
export async function join(page, url, name) {
  await submit(page, url, name);
  await seated(page, name);
}

/**
 * Calls a method of the page's session that gives JSON.
 * @param {Page} page
 * @param {string} method
 */
export function ask(page, method) {
  return page.evaluate(async (method) => {
    const { session } = await import("./main.js");
    if (!session) throw new Error(document.querySelector("#join").textContent);
    return JSON.parse(session[method]());
  }, method);
}

/**
 * The entity and the score of each player of this name in the page's world.
 * @param {Page} page
 * @param {string} name
 */
export async function playersCalled(page, name) {
  const players = Object.entries(await ask(page, "world")).filter(([, { Name }]) => Name === name);
  return players.map(([id, { Score }]) => ({ id, score: Score }));
}
