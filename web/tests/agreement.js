// Playing a round on the arena's page, and comparing its world with the Authority's. It is the same for every browser.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { until } from "./rig.js";

const NEVER_SENT = ["Grace", "Respawn"];
const CONTROLLER_ONLY = ["Velocity", "Cooldown", "Afterburner"];
const POSITION_STEPS = 64;

/** It must stay text on the page. */
export const NAME = "<b>Wasm</b>";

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

/**
 * Waits for a page that is flying and firing to have played, ends the round, and compares the worlds.
 * @param {import("node:test").TestContext} t
 * @param {ReturnType<typeof import("./rig.js").start>} referee
 * @param {(method: string) => Promise<any>} ask Calls a method of the page's session that gives JSON.
 */
export async function finishAndAgree(t, referee, ask) {
  await until("the Authority to confirm predicted shots", async () => {
    const { shots_kept, things } = await ask("picture");
    return shots_kept >= 20 && things.some(({ name }) => name === "Bot 1");
  });
  referee.child.stdin.write("end\n");

  // The referee speaks only once the native bot agrees.
  const { world, bot_frames } = JSON.parse(await referee.printed(/^\{.*/));
  const expected = asFloats(dueTo(NAME, world));
  const held = async () => asFloats(await ask("world"));
  await until("agreement", async () => isDeepStrictEqual(await held(), expected)).catch(() => {});
  assert.deepEqual(await held(), expected);
  assert.ok(bot_frames > 100 && Object.keys(world).length > 15);
  t.diagnostic(`${Object.keys(world).length} entities and Constructs agree`);
}
