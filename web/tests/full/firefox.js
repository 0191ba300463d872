// Headless Firefox through geckodriver. Playwright drives only a build of Firefox of its own.

import { execFileSync } from "node:child_process";
import { start } from "../rig.js";

/** WebDriver's codes for keys that have no character. */
export const KEYS = { enter: "\uE007", left: "\uE012", up: "\uE013" };

/** geckodriver turns updates and telemetry off. These leave Firefox nothing else to fetch. */
const NO_BACKGROUND_NETWORKING = {
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.downloads.remote.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
};

/** @param {string} name */
const pathOf = (name) => `${execFileSync("which", [name])}`.trim();

/**
 * Opens `url` in a Firefox that ends with the test.
 * @param {import("node:test").TestContext} t
 * @param {string} url
 */
export async function openInFirefox(t, url) {
  let address = "";
  /**
   * @param {string} path
   * @param {object} [body]
   */
  async function command(path, body, method = "POST") {
    const headers = { "content-type": "application/json" };
    const response = await fetch(address + path, { method, headers, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.message}`);
    return value;
  }
  // Hooks run in this order, so Firefox is closed while its driver still lives.
  t.after(() => address.includes("/session/") && command("", undefined, "DELETE"));

  const driver = start(t, pathOf("geckodriver"), "--port", "0", "--websocket-port", "0");
  address = `http://${await driver.printed(/(?<=Listening on )\S+/)}`;
  const options = {
    binary: pathOf("firefox"),
    args: ["-headless"],
    prefs: NO_BACKGROUND_NETWORKING,
  };
  const capabilities = { alwaysMatch: { "moz:firefoxOptions": options } };
  address += `/session/${(await command("/session", { capabilities })).sessionId}`;
  await command("/window/rect", { width: 600, height: 700 });
  await command("/url", { url });

  return {
    /**
     * Runs the body of a function in the page.
     * @param {string} script
     * @param {unknown[]} args
     */
    run: (script, ...args) => command("/execute/sync", { script, args }),

    /**
     * @param {string} selector
     * @param {string} text
     */
    async fill(selector, text) {
      const found = await command("/element", { using: "css selector", value: selector });
      const [element] = Object.values(found);
      await command(`/element/${element}/clear`, {});
      await command(`/element/${element}/value`, { text });
    },

    /** @param {string[]} keys */
    hold(...keys) {
      const actions = keys.map((value) => ({ type: "keyDown", value }));
      return command("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
    },
  };
}
