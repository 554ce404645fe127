// How the tests and benchmarks find and start browsers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** This list replaces Playwright's own, so it begins with those of its features that reach for the network. */
const DISABLED_FEATURES = [
  ...["AimEnabled", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter"],
  ...["NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"],
  // Playwright needs these off to drive a page.
  ...["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"],
  // Each starts a process for every new window, and together they take a third of a short test's time.
  ...["PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup"],
  ...["InitialWebUI", "WebUIOmniboxFullPopup", "WebUIReloadButton"],
];

export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  `--disable-features=${DISABLED_FEATURES}`,
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/** The path of a program on PATH, or undefined. */
export function findProgram(name) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** Firefox's own background requests go to the server of `url`, and so stay on this machine. */
export function firefoxPreferences(url) {
  return {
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
    // Each would start a process that no test uses.
    "dom.ipc.processPrelaunch.enabled": false,
    "browser.newtab.preload": false,
    "browser.newtabpage.enabled": false,
    "browser.aboutwelcome.enabled": false,
    "browser.preonboarding.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
  };
}

/** Opens `url` in Firefox, with no driver. `exited` gives an error that says how it ended. */
export function startFirefox(program, url) {
  const preferences = firefoxPreferences(url);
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
