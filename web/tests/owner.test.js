import assert from "node:assert/strict";
import test from "node:test";
import { isDeepStrictEqual } from "node:util";
import { open, servePage, start, until } from "./rig.js";

const NEVER_SENT = ["Grace", "Respawn"];
const CONTROLLER_ONLY = ["Velocity", "Cooldown", "Afterburner"];
const POSITION_STEPS = 64;

/** Calls a method of the page's session that gives JSON. */
const ask = (page, method) =>
  page.evaluate(async (method) => {
    const { session } = await import("./main.js");
    if (!session) throw new Error(document.querySelector("#trouble").textContent);
    return JSON.parse(session[method]());
  }, method);

/**
 * What the player called `name` should hold of the Authority's world: its own ship and bullets
 * exactly, and the rest with positions at their declared precision.
 */
function dueTo(name, world) {
  const [player] = Object.entries(world).find(([, fields]) => fields.Name === name);
  const due = Object.entries(world).map(([id, all]) => {
    const [flown, fired] = [all.Ship?.player === player, all.Bullet?.shooter === player];
    const withheld = flown ? NEVER_SENT : [...NEVER_SENT, ...CONTROLLER_ONLY];
    const fields = Object.fromEntries(Object.entries(all).filter(([k]) => !withheld.includes(k)));
    if (fields.Position && !flown && !fired) {
      const steps = fields.Position.map((at) => Math.round(Math.fround(at) * POSITION_STEPS) + 0);
      fields.Position = steps.map((count) => count / POSITION_STEPS);
    }
    return [id, fields];
  });
  return Object.fromEntries(due);
}

/** JSON has the shortest digits that name an `f32`, so numbers are compared as those. */
const asFloats = (world) =>
  JSON.parse(JSON.stringify(world), (_, v) => (typeof v === "number" ? Math.fround(v) : v));

async function playAndAgree(t, ...options) {
  const referee = start(t, "examples/referee", ...options);
  const { page, errors } = await open(t, await servePage(t, "arena-web"));
  await page.getByLabel("Join URL").fill(await referee.printed(/https:\S+/));
  await page.getByLabel("Your name").fill("<b>Wasm</b>");
  await page.getByRole("button", { name: "Join" }).click();
  await page.locator("#leaders li", { hasText: "<b>Wasm</b>" }).waitFor();

  for (const key of ["ArrowUp", "ArrowLeft", "Space"]) await page.keyboard.down(key);
  await until("the Authority to confirm predicted shots", async () => {
    const { shots_kept, things } = await ask(page, "picture");
    return shots_kept >= 20 && things.some(({ name }) => name === "Bot 1");
  });
  referee.child.stdin.write("end\n");

  // The referee speaks only once the native bot agrees.
  const { world, bot_frames } = JSON.parse(await referee.printed(/^\{.*/));
  const expected = asFloats(dueTo("<b>Wasm</b>", world));
  const held = async () => asFloats(await ask(page, "world"));
  await until("agreement", async () => isDeepStrictEqual(await held(), expected)).catch(() => {});
  assert.deepEqual(await held(), expected);
  assert.ok(bot_frames > 100 && Object.keys(world).length > 15);
  // The browser reports the attempt that was given up.
  const isOfUdp = (error) => options.length > 0 && /WebTransport|https:\/\/127/.test(error);
  assert.deepEqual(
    errors.filter((error) => !isOfUdp(error)),
    [],
  );
  t.diagnostic(`${Object.keys(world).length} entities and Constructs agree`);
}

test("an Owner on wasm and a native bot play on one Authority, and agree with it", (t) =>
  playAndAgree(t));

test("where UDP goes unanswered, both fall back on WebSocket and agree", (t) =>
  playAndAgree(t, "--no-udp"));

test("a wrong join URL is explained on the page", async (t) => {
  const { page } = await open(t, await servePage(t, "arena-web"));
  await page.getByLabel("Join URL").fill("nonsense");
  await page.getByRole("button", { name: "Join" }).click();
  await page
    .getByRole("alert")
    .filter({ hasText: /join URL/ })
    .waitFor();
});
