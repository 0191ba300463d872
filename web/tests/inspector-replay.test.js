import assert from "node:assert/strict";
import { once } from "node:events";
import test from "node:test";
import {
  figure,
  PAGE_URL,
  press,
  pressTwice,
  scratchFile,
  shows,
  slide,
} from "./inspector-page.js";
import { open, start, until } from "./rig.js";

test("a recording", async (t) => {
  const [short, long] = await Promise.all(
    [0.5, 2].map(async (seconds) => {
      const file = scratchFile(t, "match.rvnt");
      const options = ["--bots", "1", "--seconds", `${seconds}`, "--record", file];
      await start(t, "revenant", "demo", ...options).printed(/Every world agrees/);
      return file;
    }),
  );
  const replay = start(t, "revenant", "replay", long, "--inspect", "127.0.0.1:0");
  const url = await replay.printed(PAGE_URL);
  const { page, errors } = await open(t, url);
  const reaches = (frame) =>
    until(`frame ${frame}`, async () => (await figure(page, "Present")) === frame);

  await t.test("is scrubbed both ways", async () => {
    for (const frame of [100, 0]) {
      await slide(page, "Frame", frame);
      await reaches(frame);
      const caption = await page.locator("#authority-caption").textContent();
      assert.equal(caption.endsWith(" 0 entities"), frame === 0, caption);
    }
  });

  await t.test("moves one frame for each press", async () => {
    await pressTwice(page, "Step");
    await reaches(2);
    await pressTwice(page, "Back");
    await reaches(0);
  });

  await t.test("shows none of the frames that a long seek passes", async () => {
    await page.route("**/look", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({
        json: json && { ...json, seeking: 9000, figures: [["Present", "4000"]] },
      });
    });
    await shows(page, "#authority-caption", "going to frame 9000");
    assert.equal(await figure(page, "Present"), 0);
    await page.unrouteAll({ behavior: "wait" });
  });

  await t.test("plays", async () => {
    await press(page, "Play");
    await until("it to play", async () => (await figure(page, "Present")) > 30);
    assert.deepEqual(errors, []);
  });

  await t.test("that replaces it on the same port gets a slider of its own length", async () => {
    replay.child.kill("SIGKILL");
    await once(replay.child, "close");
    start(t, "revenant", "replay", short, "--inspect", new URL(url).host);
    await shows(page, "#title", short);
    const slider = page.getByRole("slider", { name: "Frame" });
    assert.equal(Number(await slider.getAttribute("max")), await figure(page, "Frames"));
  });
});
