// `.ci/no-udp` runs this where UDP is dropped, with JOIN_URL set to that of a running server.
// Behind nginx it also sets PAGE_URL, and KEY_HASH to the hash of the key that Chromium is to accept.

import assert from "node:assert/strict";
import test from "node:test";
import { join } from "../arena.js";
import { open, servePage } from "../rig.js";

const JOINING_MS_MAX = 2000;
const { JOIN_URL, PAGE_URL, KEY_HASH } = process.env;

/** Runs in the page. It notes the time from sending the form until the Owner is playing. */
async function timeTheJoin() {
  const main = await import("./main.js");
  // The page loads its wasm as it opens, which is no part of joining.
  await (await import("./arena_web.js")).default();
  const sent = new Promise((resolve) => addEventListener("submit", resolve, { capture: true }));
  window.joiningMs = sent.then(async ({ timeStamp }) => {
    while (!["good", "unstable"].includes(main.session?.link())) {
      await new Promise(requestAnimationFrame);
    }
    return performance.now() - timeStamp;
  });
}

test("Chromium is playing within two seconds", async (t) => {
  const { page } = await open(t, PAGE_URL ?? (await servePage(t, "arena-web")), {
    args: KEY_HASH ? [`--ignore-certificate-errors-spki-list=${KEY_HASH}`] : [],
    viewport: { width: 480, height: 480 },
  });
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await page.waitForLoadState("networkidle");
  await page.evaluate(timeTheJoin);

  await join(page, JOIN_URL, "Ada");

  const joiningMs = await page.evaluate(() => window.joiningMs);
  t.diagnostic(`Chromium joined in ${(joiningMs / 1000).toFixed(2)} s, over ${sockets[0]}`);
  assert.equal(sockets[0], JOIN_URL.split("ws=")[1]);
  assert.ok(joiningMs < JOINING_MS_MAX, `${joiningMs} ms`);
});
