// Programs and a browser for a test. Nothing here waits for a fixed time, only for a condition.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PATIENCE_MS = 120_000;
const TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
};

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

/** Starts a program of the dev build or at a full path, which ends with the test. */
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

/** Serves what a `build.sh` has built into a folder of target/, and returns the page's address. */
export async function servePage(test, folder) {
  const server = createServer(async ({ url }, response) => {
    const name = basename(url) || "index.html";
    const body = await readFile(join(ROOT, "target", folder, name)).catch(() => null);
    if (body) response.writeHead(200, { "content-type": TYPES[extname(name)] }).end(body);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}

/**
 * Opens `url` in headless Chromium. `errors` gathers all that the page reports as an error.
 * @param {import("node:test").TestContext} test
 * @param {string} url
 * @param {{args?: string[], hasPageCache?: boolean, viewport?: {width: number, height: number}}} options
 *   `hasPageCache` leaves the back/forward cache on, as it is for players.
 */
export async function open(test, url, options = {}) {
  const { args = [], hasPageCache = false, viewport = { width: 1366, height: 800 } } = options;
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? `${execFileSync("which", ["chromium"])}`.trim(),
    args: [
      "--disable-gpu",
      "--disable-background-networking",
      "--disable-component-update",
      ...args,
    ],
    ignoreDefaultArgs: hasPageCache ? ["--disable-back-forward-cache"] : [],
    timeout: PATIENCE_MS,
  });
  test.after(() => browser.close());
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(PATIENCE_MS);
  const errors = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  return { page, errors };
}
