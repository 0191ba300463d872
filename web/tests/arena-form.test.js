// The arena's form, its board and its keys.

import assert from "node:assert/strict";
import test from "node:test";
import { join, openArena, seated, submit } from "./arena.js";
import { until } from "./rig.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Waits for a field to be marked as wrong and to have the focus, and gives the message at it.
 * @param {Page} page
 * @param {string} label
 */
async function problemAt(page, label) {
  const field = page.getByLabel(label).and(page.locator('[aria-invalid="true"]:focus:visible'));
  return page.locator(`#${await field.getAttribute("aria-describedby")}`).innerText();
}

/**
 * What the page gives its session as input in its next frames.
 * @param {Page} page
 */
function input(page) {
  return page.evaluate(async () => {
    const { session } = await import("./main.js");
    let last;
    session.update = (now, turn, thrust, fire, ...rest) => {
      last = { turn, thrust, fire };
      Object.getPrototypeOf(session).update.call(session, now, turn, thrust, fire, ...rest);
    };
    // The first may still hold a tap.
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    return last;
  });
}

const IDLE = { turn: 0, thrust: false, fire: false };

test("what is wrong with a field is said at that field, in a player's words", async (t) => {
  const { page, url } = await openArena(t);
  const cases = [
    [url, "Ж".repeat(16), "Your name", /too long\. Remove 4 characters/],
    [url, "   ", "Your name", /Enter a name/],
    [url, "\u200b\u3164", "Your name", /Enter a name/],
    ["", "Ada", "Join URL", /Paste/],
    ["nonsense", "Ada", "Join URL", /not a join URL: it must start with https/],
    [url.slice(0, -5), "Ada", "Join URL", /copy it whole/],
    [url.split("#")[0], "Ada", "Join URL", /has no #sha256=/],
  ];
  for (const [typedUrl, name, label, message] of cases) {
    await submit(page, typedUrl, name);
    assert.match(await problemAt(page, label), message);
  }

  await join(page, url, "Ж".repeat(12));
});

test("by keyboard alone a player joins seven bots, sees its score, leaves and joins again", async (t) => {
  const { page, errors, referee, url } = await openArena(t, ["--crowd"]);
  await page.locator("input:focus").waitFor();
  await page.keyboard.insertText(url);
  await page.keyboard.press("Tab");
  await page.keyboard.type("Wade");
  await page.keyboard.press("Enter");
  await seated(page, "Wade");

  await until("its own line below the five leaders", async () => {
    referee.child.stdin.write("award\n");
    const line = await page.locator("#leaders .mine > *").allTextContents();
    return line.join(" ") === "8 Wade 7";
  });
  assert.equal(await page.locator("#leaders li").count(), 6);

  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await referee.printed(/^left/);
  assert.equal(await page.getByRole("button").count(), 1, "only Join can be reached");

  await page.reload();
  await page.locator("input:focus").waitFor();
  await page.keyboard.press("Enter");
  await seated(page, "Wade");
  assert.deepEqual(errors, []);
});

test("the input is what the keyboard holds, and shortcuts are the browser's", async (t) => {
  const { page, referee, url } = await openArena(t);
  const { keyboard } = page;
  await join(page, url, "Ada");

  await t.test("an action lasts until the last of its keys comes up", async () => {
    await keyboard.down("w");
    await keyboard.down("ArrowUp");
    await keyboard.up("w");
    assert.deepEqual(await input(page), { ...IDLE, thrust: true });
    await keyboard.up("ArrowUp");
    assert.deepEqual(await input(page), IDLE);
  });

  await t.test("a key with Alt, Control or Meta is left to the browser", async () => {
    for (const modifier of ["altKey", "ctrlKey", "metaKey"]) {
      const reachesBrowser = await page.evaluate((modifier) => {
        const press = { code: "ArrowLeft", [modifier]: true, cancelable: true };
        return dispatchEvent(new KeyboardEvent("keydown", press));
      }, modifier);
      assert.ok(reachesBrowser, modifier);
      assert.deepEqual(await input(page), IDLE);
    }
  });

  await t.test("keys held as the match ends neither stick nor type into the form", async () => {
    for (const key of ["a", "Space", "ArrowUp"]) await keyboard.down(key);
    referee.child.stdin.write("kick\n");
    await page.getByRole("alert").filter({ hasText: "sent you away: <i>foul play</i>" }).waitFor();

    // A second `down` is the keyboard's repeat.
    for (const key of ["a", "Space"]) {
      await keyboard.down(key);
      await keyboard.up(key);
    }
    assert.equal(await page.getByLabel("Join URL").inputValue(), url);
    await keyboard.press("Enter");
    await seated(page, "Ada");
    assert.deepEqual(await input(page), { ...IDLE, thrust: true });
  });
});
