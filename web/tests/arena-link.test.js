// The arena's page when its link ends: by the player's going, by the network, or before it has begun.
// These tests mostly wait for the browser's timers, so they run side by side.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { join, openArena, playersCalled, seated, submit } from "./arena.js";
import { startRelay } from "./relay.js";
import { until } from "./rig.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * @param {Page} page
 * @param {RegExp} text
 */
const warning = (page, text) => page.getByRole("status").getByText(text);

/**
 * Ends the round so that scores stand still, and gives the page's player 7 points.
 * @param {Page} page
 * @param {ReturnType<typeof import("./rig.js").start>} referee
 */
async function scoreSeven(page, referee) {
  referee.child.stdin.write("end\n");
  await referee.printed(/^\{/);
  referee.child.stdin.write("award\n");
  return until("the points", async () => {
    const players = await playersCalled(page, "Ada");
    return players[0]?.score === 7 && players;
  });
}

describe("the arena's link", { concurrency: 2 }, () => {
  test("after eleven failures the page still joins, and comes back from a cut", async (t) => {
    const { page, url } = await openArena(t);
    const relay = await startRelay(t, url);
    // Eleven are the fewest after which Chromium is sure to hold a handshake back for over 5 s.
    for (let failure = 0; failure < 11; failure++) {
      await submit(page, url.replace(/[0-9a-f]{64}/, "0".repeat(64)), "Ada");
      await page.getByRole("alert").filter({ hasText: "could not be reached" }).waitFor();
    }

    await join(page, relay.url, "Ada");

    // The browser now holds each handshake back for longer than `Rejoin` gives an attempt.
    relay.cut();
    await warning(page, /is lost/).waitFor();
    relay.mend();
    await warning(page, /is lost/).waitFor({ state: "hidden" });
    await seated(page, "Ada");
  });

  test("a cut is warned of, and the player comes back to its seat and score", async (t) => {
    const { page, referee, url } = await openArena(t);
    const relay = await startRelay(t, url);
    await join(page, relay.url, "Ada");
    const before = await scoreSeven(page, referee);

    relay.cut();
    await warning(page, /is unstable|is lost/).waitFor();
    await warning(page, /is lost/).waitFor();
    relay.mend();
    await warning(page, /is lost/).waitFor({ state: "hidden" });
    assert.deepEqual(await playersCalled(page, "Ada"), before);

    await t.test("also if it reloads the page while it is cut off", async () => {
      relay.cut();
      await page.reload();
      relay.mend();
      await join(page, relay.url, "Ada");
      assert.deepEqual(await playersCalled(page, "Ada"), before);
    });

    await t.test("and is told if the seat has gone meanwhile", async () => {
      relay.cut();
      referee.child.stdin.write("kick\n");
      await referee.printed(/^left/);
      relay.mend();
      await page.getByRole("alert").filter({ hasText: "too long to keep your seat" }).waitFor();
    });
  });

  test("a player who is sent away always reads the server's reason", async (t) => {
    const { page, referee, url } = await openArena(t);
    // The reason races with the end of the connection, so once would prove little.
    for (let round = 0; round < 15; round++) {
      await join(page, url, "Ada");
      referee.child.stdin.write("kick\n");
      const message = await page.getByRole("alert").filter({ hasText: /\S/ }).innerText();
      assert.equal(message, "The server has sent you away: <i>foul play</i>");
    }
  });

  test("Back shows the form from the page cache, and the player joins again", async (t) => {
    const { page, url } = await openArena(t, [], { hasPageCache: true });
    await join(page, url, "Ada");
    // Playwright loses track of a page that comes out of the cache, so this goes beneath it.
    const devTools = await page.context().newCDPSession(page);
    /** @param {string} expression */
    const run = (expression) =>
      devTools.send("Runtime.evaluate", { expression }).then(({ result }) => result.value);
    /** @param {string} expression It cannot be run while the browser is between two pages. */
    const holds = (expression) => until(expression, () => run(expression).catch(() => false));
    await run("addEventListener('pageshow', (event) => { window.isFromCache = event.persisted; })");

    await page.goto(new URL("style.css", page.url()).href);
    await run("history.back()");

    await holds("location.pathname === '/' && document.readyState === 'complete'");
    await holds("window.isFromCache !== undefined");
    assert.equal(await run("window.isFromCache"), true);
    assert.equal(await run("document.querySelector('#join').checkVisibility()"), true);
    await run("document.querySelector('#join').requestSubmit()");
    await holds("document.querySelector('#game:not([hidden]) .mine')?.innerText.includes('Ada')");
    const names = await run("document.querySelector('#leaders').innerText");
    assert.equal(names.match(/Ada/g).length, 1);
  });
});
