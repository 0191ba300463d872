// Reading and operating the inspector's page, for its tests.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./rig.js";

/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */

export const PAGE_URL = /http:\/\/\S+/;
export const JOIN_URL = /https:\/\/\S+/;

/**
 * One of the figures at the top.
 * @param {Page} page
 * @param {string} name
 */
export const figure = async (page, name) =>
  Number.parseFloat(await page.locator(`[data-figure="${name}"]`).textContent());

/**
 * @param {Page} page
 * @param {string} name
 */
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/**
 * Clicks a button twice before the page can ask its next question.
 * @param {Page} page
 * @param {string} name
 */
export const pressTwice = (page, name) =>
  page.getByRole("button", { name, exact: true }).evaluate((button) => {
    button.click();
    button.click();
  });

/**
 * @param {Page} page
 * @param {string} name
 * @param {number} value
 */
export const slide = (page, name, value) => page.getByRole("slider", { name }).fill(`${value}`);

/**
 * A field of the selected entity on the Authority, if it has one now.
 * @param {Page} page
 * @param {string} path
 */
export const field = (page, path) =>
  page.evaluate(
    (path) => document.querySelector(`[data-field="${path}"] td + td`)?.textContent,
    path,
  );

/**
 * Waits for an element that has this text.
 * @param {Page} page
 * @param {string} selector
 * @param {string | RegExp} hasText
 */
export const shows = (page, selector, hasText) =>
  page.locator(selector, { hasText }).first().waitFor();

/**
 * The next answer to the page that passes a test.
 * @param {Page} page
 * @param {string} what
 * @param {(answer: any) => unknown} passes
 */
export const answerWith = (page, what, passes) =>
  until(what, async () => {
    const answer = await (await page.waitForResponse(/look$/)).json();
    return answer && passes(answer) && answer;
  });

/**
 * The path of a file in a folder that goes when the test ends.
 * @param {TestContext} test
 * @param {string} name
 */
export function scratchFile(test, name) {
  const folder = mkdtempSync(join(tmpdir(), "revenant-"));
  test.after(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}
