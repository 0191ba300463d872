import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import test from "node:test";
import { JOIN_URL, PAGE_URL, scratchFile, shows } from "./inspector-page.js";
import { open, start } from "./rig.js";

test("a dedicated server is watched", async (t) => {
  const key = scratchFile(t, "key");
  writeFileSync(key, "a secret of the two servers");
  const serve = ["revenant", "serve", "--listen", "127.0.0.1:0", "--standby-key", key];
  const server = start(t, ...serve, "--inspect", "127.0.0.1:0");
  const url = await server.printed(JOIN_URL);
  const { page } = await open(t, await server.printed(PAGE_URL));

  await t.test("an Owner has one name from joining to leaving", async () => {
    const bot = start(t, "revenant", "bot", url);
    await shows(page, "#owners td", "Bot 0");
    bot.child.kill("SIGINT");
    await shows(page, "#log .reason", "Bot 0 left");
    const lines = await page.locator("#log .reason").allTextContents();
    assert.equal(lines.at(-1), "Bot 0 joined");
    assert.doesNotMatch(lines.join(), /Pilot|owner \d/);
  });

  await t.test("a silent Owner's trouble is explained", async () => {
    const bot = start(t, "revenant", "bot", url);
    await shows(page, "#owners td", /^good$/);
    bot.child.kill("SIGKILL");
    await shows(page, "#owners .cause", "The Authority reports: nothing is arriving");
  });

  /** The banner must be in the window, with the page scrolled to its end. */
  async function warns(text) {
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await shows(page, "#status", text);
    assert.ok(await page.evaluate(() => scrollY > 0));
    assert.equal((await page.locator("#status").boundingBox()).y, 0);
    assert.doesNotMatch(await page.locator(".foot").textContent(), /B\/s|good|serving/);
  }

  await t.test("a suspended server is reported wherever one looks, until it resumes", async () => {
    server.child.kill("SIGSTOP");
    await warns("not answering");
    server.child.kill("SIGCONT");
    await page.locator("body:not(.stale)").waitFor();
  });

  // Not before the suspension: a standby would take the match, and the server stand down.
  await t.test("its standby is shown", async () => {
    await shows(page, "#succession dd", "none");
    start(t, ...serve, "--standby-of", url);
    await shows(page, "#succession dd", "ready to take over");
  });

  await t.test("a server that has ended is reported too", async () => {
    server.child.kill("SIGKILL");
    await warns("has stopped");
  });
});
