// Programs and a browser for a test. Nothing here waits for a fixed time, only for a condition.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PATIENCE_MS = 120_000;

/** Waits until `probe` gives something truthy, and returns that. */
export async function until(what, probe) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const found = await probe();
    if (found) return found;
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(50);
  }
}

/** Starts a program of the dev build, which ends with the test. */
export function start(test, name, ...args) {
  const child = spawn(resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug", name), args);
  const lines = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => lines.push(line));
  }
  let ended = false;
  child.on("close", () => {
    ended = true;
  });
  test.after(() => child.kill("SIGKILL"));
  /** The first text that it prints which matches `pattern`. */
  const printed = (pattern) =>
    until(`${name} to print ${pattern}`, () => {
      const found = lines.map((line) => line.match(pattern)?.[0]).find(Boolean);
      assert.ok(found || !ended, `${name} has ended:\n${lines.join("\n")}`);
      return found;
    });
  return { child, printed };
}

/** Opens `url` in headless Chromium. `errors` gathers all that the page reports as an error. */
export async function open(test, url) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? `${execFileSync("which", ["chromium"])}`.trim(),
    args: ["--disable-gpu", "--disable-background-networking", "--disable-component-update"],
    timeout: PATIENCE_MS,
  });
  test.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1366, height: 800 } });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  return { page, errors };
}
