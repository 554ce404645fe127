// How the tests and benchmarks find and start browsers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** Playwright itself turns off the browser's background traffic. */
export const CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"];

/** The path of a program on PATH, or undefined. */
export function findProgram(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/**
 * Opens `url` in Firefox, which Playwright cannot drive. Its own background requests go to the page's server, and so stay
 * on this machine. `exited` gives an error that says how it ended.
 */
export function startFirefox(program, url) {
  const preferences = {
    "network.proxy.type": 1,
    "network.proxy.http": url.hostname,
    "network.proxy.http_port": Number(url.port),
    "network.proxy.ssl": url.hostname,
    "network.proxy.ssl_port": Number(url.port),
    "network.proxy.allow_bypass": false,
    "network.proxy.failover_direct": false,
    "network.dns.disabled": true,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "dom.max_script_run_time": 0,
  };
  const profile = mkdtempSync(join(tmpdir(), "ndwasm-firefox-"));
  const lines = Object.entries(preferences).map(([key, value]) => `user_pref("${key}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const flags = ["--headless", "--no-remote", "--profile", profile, url.href];
  const browser = spawn(program, flags, { stdio: "ignore", env: { ...process.env, HOME: profile } });
  const exited = once(browser, "exit").then(([status]) => new Error(`Firefox exited with ${status}`));
  const close = async () => {
    browser.kill();
    await exited;
    rmSync(profile, { recursive: true, maxRetries: 5 });
  };
  return { exited, close };
}
