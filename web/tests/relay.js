// A UDP path on loopback between a browser and a server, which a test can cut.

import { createSocket } from "node:dgram";
import { once } from "node:events";

const LOOPBACK = "127.0.0.1";

/**
 * Starts a relay to the server of a join URL. Its `url` leads through it.
 * @param {import("node:test").TestContext} t
 * @param {string} url
 */
export async function startRelay(t, url) {
  const serverPort = Number(new URL(url).port);
  const front = createSocket("udp4");
  await once(front.bind(0, LOOPBACK), "listening");
  /** @type {Map<number, import("node:dgram").Socket>} The socket to the server, by a client's port. */
  const backs = new Map();
  /** @type {Set<number>} */
  const deadPorts = new Set();
  let isCut = false;
  /** @param {number} port */
  const passes = (port) => !isCut && !deadPorts.has(port);

  front.on("message", (packet, { port }) => {
    if (!passes(port)) return;
    if (!backs.has(port)) {
      const back = createSocket("udp4").bind(0, LOOPBACK);
      back.on("message", (answer) => passes(port) && front.send(answer, port, LOOPBACK));
      backs.set(port, back);
    }
    backs.get(port).send(packet, serverPort, LOOPBACK);
  });
  t.after(() => {
    for (const socket of [front, ...backs.values()]) socket.close();
  });

  return {
    url: url.replace(`:${serverPort}/`, `:${front.address().port}/`),
    /** Drops every packet. The connections that are open now never work again. */
    cut() {
      isCut = true;
      for (const port of backs.keys()) deadPorts.add(port);
    },
    mend() {
      isCut = false;
    },
  };
}
