import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";
import { open, start, until } from "./rig.js";

const URL_PATTERN = /http:\/\/\S+/;

const figure = async (page, name) =>
  Number.parseFloat(await page.locator(`[data-figure="${name}"]`).textContent());
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** A field of the selected entity on the Authority, if it has one now. */
const field = (page, path) =>
  page.evaluate(
    (path) => document.querySelector(`[data-field="${path}"] td + td`)?.textContent,
    path,
  );

test("a person flies, slows the link, and sees a death undone", async (t) => {
  const name = "<script>f()</script>";
  const play = start(t, "revenant", "play", "--bots", "1", "--name", name);
  const { page, errors } = await open(t, await play.printed(URL_PATTERN));

  await t.test("a name stays text", async () => {
    await page.locator("#owners td", { hasText: name }).waitFor();
    assert.equal(await page.locator("body script").count(), 0);
  });

  await t.test("the keys steer the ship on the Authority", async () => {
    await page.getByRole("searchbox").fill("ControlledBy");
    await page.locator("#search").blur();
    await page.keyboard.down("ArrowLeft");
    await page.keyboard.down("ArrowUp");
    // A ship is born at rest and facing along x, and only its pilot changes either.
    await until("the ship to turn and move", async () => {
      await page.locator("#entities button", { hasText: name }).dispatchEvent("click");
      const [heading, velocity] = [await field(page, "Heading"), await field(page, "Velocity")];
      return Number(heading) > 0 && /[1-9]/.test(velocity ?? "");
    });
    await page.keyboard.up("ArrowLeft");
    await page.keyboard.up("ArrowUp");
  });

  await t.test("the delay slider lengthens the round trip", async () => {
    assert.ok((await figure(page, "Round trip")) < 200);
    await page.getByRole("slider", { name: "Delay" }).fill("300");
    await until("a long round trip", async () => (await figure(page, "Round trip")) > 270);
    await page.getByRole("slider", { name: "Delay" }).fill("100");
  });

  await t.test("a lag spike ends in a revival, with its reason", async () => {
    const before = await figure(page, "Revived");
    // If the ship is shot down during a spike, its flame stays dead.
    await until("a revival", async () => {
      await press(page, "Lag spike");
      return (await figure(page, "Revived")) > before;
    });
    await page
      .locator("#log .rollback", { hasText: `Late input from ${name}` })
      .first()
      .waitFor();
    await page.locator("#log .revival button").first().dispatchEvent("click");
    await page.locator("#selection", { hasText: "was undone" }).waitFor();
  });

  await t.test("a step runs one frame of a paused match", async () => {
    await press(page, "Pause");
    const { present } = await until("the match to stand still", async () => {
      const answer = await (await page.waitForResponse(/look$/)).json();
      return answer?.controls.some(({ label, value }) => label === "Pause" && value) && answer;
    });
    await press(page, "Step");
    await until("the next frame", async () => (await figure(page, "Present")) > present);
    assert.equal(await figure(page, "Present"), present + 1);
  });

  await t.test("it fits a phone", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  assert.deepEqual(errors, []);
});

test("a recording is scrubbed both ways", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "revenant-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "match.rvnt");
  const demo = start(t, "revenant", "demo", "--bots", "1", "--seconds", "2", "--record", file);
  await demo.printed(/Every world agrees/);
  const replay = start(t, "revenant", "replay", file, "--inspect", "127.0.0.1:0");
  const { page, errors } = await open(t, await replay.printed(URL_PATTERN));

  for (const frame of [100, 0]) {
    await page.getByRole("slider", { name: "Frame" }).fill(`${frame}`);
    await until(`frame ${frame}`, async () => (await figure(page, "Present")) === frame);
    const caption = await page.locator("#authority-caption").textContent();
    assert.equal(caption.endsWith(" 0 entities"), frame === 0, caption);
  }
  await press(page, "Play");
  await until("it to play", async () => (await figure(page, "Present")) > 30);

  assert.deepEqual(errors, []);
});

test("a hundred thousand entities are sampled, paged and searched", async (t) => {
  const crowd = start(t, "examples/crowd");
  const { page, errors } = await open(t, await crowd.printed(URL_PATTERN));

  await page.locator("#authority-caption", { hasText: "100,000 entities · 1 in" }).waitFor();
  await press(page, "Next page");
  await page.locator("#entities-caption", { hasText: "page 2" }).waitFor();
  assert.equal(await page.locator("#entities li").count(), 50);
  await page.getByRole("searchbox").fill(`#${2 ** 22 + 99_999}`);
  await page.locator("#entities li:only-child button").click();
  await until("the last star", async () => (await field(page, "Name")) === "Star 99999");

  assert.deepEqual(errors, []);
});
