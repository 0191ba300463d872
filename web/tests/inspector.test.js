import assert from "node:assert/strict";
import test from "node:test";
import { answerWith, field, figure, PAGE_URL, press, pressTwice, shows } from "./inspector-page.js";
import { open, start, until } from "./rig.js";

test("a person flies, slows the link, and looks into the match", async (t) => {
  const name = "<script>f()</script>";
  const play = start(t, "revenant", "play", "--bots", "1", "--name", name);
  const { page, errors } = await open(t, await play.printed(PAGE_URL));

  await t.test("a name stays text", async () => {
    await page.locator("#owners td", { hasText: name }).waitFor();
    assert.equal(await page.locator("body script").count(), 0);
  });

  await t.test("the keys steer the ship on the Authority", async () => {
    await page.keyboard.down("ArrowLeft");
    await page.keyboard.down("ArrowUp");
    // The page selects the player's own ship.
    // A ship is born at rest and facing along x, and only its pilot changes either.
    await until("the ship to turn and move", async () => {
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

  await t.test("a search finds a ship by its label, and any line of the log", async () => {
    await page.getByRole("searchbox").fill(`${name}: ControlledBy`);
    await shows(page, "#entities li:only-child", name);
    await page.getByRole("searchbox").fill("bot 1 JOINED");
    await shows(page, "#log li:only-child", "Bot 1 joined");
    await page.getByRole("searchbox").fill("");
  });

  await t.test("the ship says who predicts it and who sees what", async () => {
    await shows(page, "#selection dt:text-is('Predicted by') + dd", name);
    await shows(page, "#selection dd", /^Bot 1: the same without .*Cooldown/);
    await until("its pilot's name", async () => (await field(page, "ControlledBy")) === name);
    await shows(page, "#components tr:has(td:text-is('Position')) td:last-child", /^[1-9]/);
  });

  await t.test("a paused match sends nothing, and each step runs one frame", async () => {
    await press(page, "Pause");
    const { present } = await answerWith(page, "the match to stand still", ({ controls }) =>
      controls.some(({ label, value }) => label === "Pause" && value),
    );
    await shows(page, "#owners tr:first-child td:last-child", /^0 B\/s$/);
    await pressTwice(page, "Step");
    await until("two frames", async () => (await figure(page, "Present")) > present + 1);
    assert.equal(await figure(page, "Present"), present + 2);
  });

  await t.test("it fits a phone", async () => {
    await page.setViewportSize({ width: 360, height: 740 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  assert.deepEqual(errors, []);
});

test("in a crowded fight", async (t) => {
  const play = start(t, "revenant", "play", "--bots", "16");
  const { page, errors } = await open(t, await play.printed(PAGE_URL));

  await t.test("the selection follows a ship that dies, and says what died", async () => {
    await press(page, "Autopilot");
    const before = page.locator("#selection .fate button");
    await before.dispatchEvent("click");
    await shows(page, "#selection .fate", /^It died in frame \d+\. It was You: .*Ship/);
  });

  await t.test("a click selects the row that was aimed at, however the list runs", async () => {
    for (const list of ["#deaths", "#log", "#entities"]) {
      const row = page.locator(`${list} button`).first();
      await row.hover();
      await page.locator(`${list}.held`).waitFor();
      const aimedAt = await row.getAttribute("data-entity");
      const { x, y } = await row.boundingBox();
      await page.mouse.move(x + 20, y + 8);
      const present = await figure(page, "Present");
      await until("more deaths", async () => (await figure(page, "Present")) > present + 45);
      const asked = page.waitForRequest((ask) => ask.postDataJSON()?.selected === aimedAt);
      await page.mouse.click(x + 20, y + 8);
      await asked;
    }
  });

  assert.deepEqual(errors, []);
});

test("a three-dimensional game is turned to look along each axis", async (t) => {
  const play = start(t, "revenant", "play", "--game", "outpost", "--bots", "0");
  const { page, errors } = await open(t, await play.printed(PAGE_URL));
  await page.getByRole("button", { name: "Look along y", pressed: true }).waitFor();
  // One mark, whose three coordinates all differ.
  const mark = { id: "#1v0", role: "echo", at: [-50, 0, 50], shape: "dot", radius: 1 };
  await page.route("**/look", async (route) => {
    const json = await (await route.fetch()).json();
    if (json) {
      json.authority.marks = [mark];
      json.bounds = [
        [-100, -100, -100],
        [100, 100, 100],
      ];
    }
    await route.fulfill({ json });
  });
  /** Where the mark is drawn, from the middle of the picture: -1, 0 or 1 to the right and up. */
  const side = () =>
    page.locator("#authority").evaluate((canvas) => {
      const { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      const isEcho = (at) => data[at] < 110 && data[at + 2] > 230 && data[at + 3] > 200;
      const pixel = data.findIndex((_, at) => at % 4 === 0 && isEcho(at)) / 4;
      const offsets = [(pixel % width) - width / 2, height / 2 - pixel / width];
      return offsets.map((offset) => (Math.abs(offset) < 20 ? 0 : Math.sign(offset))).join();
    });

  for (const [axis, expected] of Object.entries({ x: "1,0", z: "-1,0", y: "-1,1" })) {
    await press(page, `Look along ${axis}`);
    await until(`the view along ${axis}`, async () => (await side()) === expected);
  }

  await page.unrouteAll({ behavior: "ignoreErrors" });
  assert.deepEqual(errors, []);
});

test("a hundred thousand entities are sampled, paged and searched", async (t) => {
  const crowd = start(t, "examples/crowd");
  const { page, errors } = await open(t, await crowd.printed(PAGE_URL));

  await page.locator("#authority-caption", { hasText: "100,000 entities · 1 in" }).waitFor();
  await press(page, "Next page");
  await page.locator("#entities-caption", { hasText: "page 2" }).waitFor();
  assert.equal(await page.locator("#entities li").count(), 50);
  await page.getByRole("searchbox").fill(`#${2 ** 22 + 99_999}`);
  await page.locator("#entities li:only-child button").click();
  await until("the last star", async () => (await field(page, "Name")) === "Star 99999");

  assert.deepEqual(errors, []);
});
