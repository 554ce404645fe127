import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import { CHROMIUM_FLAGS, findProgram, startFirefox } from "../../scripts/browsers.js";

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

/** One for all the files of this process. Playwright closes it when the process is told to end. */
let chromium = null;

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

/** Opens a served page in Firefox, and waits for the `posted` of some server. */
export async function inFirefox(context, url, posted) {
  const firefox = findProgram("firefox-esr");
  context.skip(!firefox, "no firefox-esr on PATH");
  const { exited, close } = startFirefox(firefox, new URL(url));
  context.onTestFinished(close);
  return Promise.race([posted, exited.then((error) => Promise.reject(error))]);
}
