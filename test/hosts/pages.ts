// Browsers, and a server for the pages that they open.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { CHROMIUM_FLAGS, findProgram } from "../../scripts/browsers.js";

export const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};

const CONTENT_TYPES = { ".html": "text/html", ".js": "text/javascript" };

/** Serves `folder` until the test ends. `posted` resolves to the body of the first POST. */
export async function serve(context, folder, headers = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (request.method === "POST" && request.url === "/") server.emit("posted", await text(request));
    const body = await readFile(join(folder, pathname)).catch(() => undefined);
    const type = CONTENT_TYPES[extname(pathname)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": type, Connection: "close", ...headers }).end(body);
  });
  context.onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const posted = once(server, "posted").then(([body]) => body);
  return { origin: `http://127.0.0.1:${server.address().port}`, posted };
}

/** Writes a page into `folder`, and returns its name. It declares no charset, since the script must not need one. */
export function writePage(folder, body) {
  const name = `${randomUUID()}.html`;
  writeFileSync(join(folder, name), `<!doctype html>${body}`);
  return name;
}

let chromium = null;
afterAll(async () => (await chromium)?.close());

export function launchChromium(context) {
  const executablePath = findProgram("chromium");
  context.skip(!executablePath, "no chromium on PATH");
  chromium ??= import("playwright-core").then((all) => all.chromium.launch({ executablePath, args: CHROMIUM_FLAGS }));
  return chromium;
}

/** Opens `url` in Chromium and returns what `use(page)` does, unless the page throws first. */
export async function inChromium(context, url, use, prepare = async (_page) => {}) {
  const page = await (await launchChromium(context)).newPage();
  context.onTestFinished(() => page.close());
  page.setDefaultTimeout(100_000);
  const crashed = new Promise((_, reject) => page.on("pageerror", reject));
  await prepare(page);
  return Promise.race([page.goto(url).then(() => use(page)), crashed]);
}

/** Opens a served page in Firefox, which Playwright cannot drive, and returns what the page posts to "/". */
export async function inFirefox(context, { origin, posted }, name, folder) {
  const firefox = findProgram("firefox-esr");
  context.skip(!firefox, "no firefox-esr on PATH");
  // Firefox's own background requests go to the test's server, and so stay on this machine.
  const { hostname, port } = new URL(origin);
  const preferences = {
    "network.proxy.type": 1,
    "network.proxy.http": hostname,
    "network.proxy.http_port": Number(port),
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": Number(port),
    "network.proxy.allow_bypass": false,
    "network.proxy.failover_direct": false,
    "network.dns.disabled": true,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
  };
  const profile = join(folder, randomUUID());
  mkdirSync(profile);
  const lines = Object.entries(preferences).map(([key, value]) => `user_pref("${key}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const flags = ["--headless", "--no-remote", "--profile", profile, `${origin}/${name}`];
  const browser = spawn(firefox, flags, { stdio: "ignore", env: { ...process.env, HOME: profile } });
  const exited = once(browser, "exit");
  context.onTestFinished(async () => {
    browser.kill();
    await exited;
  });
  return Promise.race([posted, exited.then(([status]) => Promise.reject(new Error(`Firefox exited with ${status}`)))]);
}
