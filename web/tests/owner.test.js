import assert from "node:assert/strict";
import test from "node:test";
import { finishAndAgree, NAME } from "./agreement.js";
import { ask, join, openArena } from "./arena.js";

/**
 * @param {import("node:test").TestContext} t
 * @param {string[]} flags
 */
async function playAndAgree(t, ...flags) {
  const { page, errors, referee, url } = await openArena(t, flags);
  await join(page, url, NAME);

  for (const key of ["ArrowUp", "ArrowLeft", "Space"]) await page.keyboard.down(key);
  await finishAndAgree(t, referee, (method) => ask(page, method));

  // The browser reports the attempt that was given up.
  const isOfUdp = (error) => flags.length > 0 && /WebTransport|https:\/\/127/.test(error);
  assert.deepEqual(
    errors.filter((error) => !isOfUdp(error)),
    [],
  );
}

test("an Owner on wasm and a native bot play on one Authority, and agree with it", (t) =>
  playAndAgree(t));

test("where UDP goes unanswered, both fall back on WebSocket and agree", (t) =>
  playAndAgree(t, "--no-udp"));
