import assert from "node:assert/strict";
import test from "node:test";
import { figure, PAGE_URL, press, shows, slide } from "./inspector-page.js";
import { open, start, until } from "./rig.js";

/** Delay, jitter and loss: a middle, and each corner of the sliders' ranges. */
const LINKS = [
  [200, 50, 25],
  [400, 10, 30],
  ...[400, 0].flatMap((delay) =>
    [100, 0].flatMap((jitter) => [50, 0].map((loss) => [delay, jitter, loss])),
  ),
];
/** A turret may shoot the ship down, and the worst links lose the taps. */
const ATTEMPTS_MAX = 10;

test("Lag spike", async (t) => {
  const play = start(t, "revenant", "play", "--bots", "0");
  const { page, errors } = await open(t, await play.printed(PAGE_URL));
  const announcement = page.locator("#announcement");

  /** Presses the button, and returns what the page says came of it. */
  async function spike() {
    await announcement.evaluate((element) => {
      element.said = [];
      element.observer ??= new MutationObserver(() => element.said.push(element.textContent));
      element.observer.observe(element, { childList: true });
    });
    await press(page, "Lag spike");
    return until("an outcome", () =>
      announcement.evaluate(({ said }) => said.find((text) => !text.endsWith("…"))),
    );
  }

  await t.test("is refused in a paused match, and does not fire later", async () => {
    await press(page, "Pause");
    assert.match(await spike(), /paused/);
    await press(page, "Pause");
    const present = await figure(page, "Present");
    await until("some play", async () => (await figure(page, "Present")) > present + 30);
    assert.match(await announcement.textContent(), /paused/);
  });

  for (const [delay, jitter, loss] of LINKS) {
    await t.test(`undoes a death at ${delay} ms, ${jitter} ms jitter, ${loss}% loss`, async () => {
      await slide(page, "Delay", delay);
      await slide(page, "Jitter", jitter);
      await slide(page, "Loss", loss);
      for (let attempt = 1; ; attempt++) {
        const outcome = await spike();
        assert.match(outcome, /frame \d+/, "two outcomes could read the same");
        const flame = outcome.match(/undid the death of your flame, (#\w+)/)?.[1];
        if (flame) return shows(page, "#log .revival", flame);
        assert.match(outcome, /^No death was undone: \w+/);
        assert.ok(attempt < ATTEMPTS_MAX, outcome);
      }
    });
  }

  await t.test("leaves its reason in the log, and its story with the flame", async () => {
    await shows(page, "#log .rollback", "Late input from You");
    await page.locator("#log .revival button").first().dispatchEvent("click");
    await shows(page, "#selection", "was undone");
  });

  await t.test("answers at the lowest speed too", async () => {
    await slide(page, "Speed", 5);
    await press(page, "Lag spike");
    await shows(page, "#announcement", "lighting your afterburner");
  });

  assert.deepEqual(errors, []);
});
