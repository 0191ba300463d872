// `.ci/web --bevy` builds what this needs, and runs it.

import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { open, ROOT, servePage, start, until } from "../rig.js";

/** The x of the page's own square, or of the other player's. */
const xOf = (page, isOwn) =>
  page.evaluate(async (isOwn) => {
    const { squares } = (await import("./main.js")).game;
    return squares.find((_, at) => at % 3 === 0 && squares[at + 2] === Number(isOwn));
  }, isOwn);

test("two Bevy clients join from Chromium, and one sees where the other has predicted itself", async (t) => {
  const server = start(t, join(ROOT, "examples/bevy-browser/target/debug/squares-server"));
  const [url, address] = [await server.printed(/https:\S+/), await servePage(t, "bevy-browser")];
  const [walker, watcher] = [await open(t, address), await open(t, address)];
  for (const { page } of [walker, watcher]) {
    await page.getByLabel("Join URL").fill(url);
    await page.getByRole("button", { name: "Join" }).click();
    await until("its own square", () => xOf(page, true));
  }

  await walker.page.keyboard.down("ArrowRight");
  await until("the walk", async () => (await xOf(walker.page, true)) > 300);
  await walker.page.keyboard.up("ArrowRight");

  await until("both to agree", async () => {
    const [own, seen] = [await xOf(walker.page, true), await xOf(watcher.page, false)];
    return seen > 250 && Math.abs(own - seen) <= 0.125;
  });
  assert.equal(await xOf(watcher.page, true), 40);
  assert.deepEqual([...walker.errors, ...watcher.errors], []);
});
