import { on, once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { CHROMIUM_FLAGS, findProgram, startFirefox } from "../browsers.js";

/** Isolation gives a page shared memory, and a finer clock. */
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const CONTENT_TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

function requireProgram(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`no ${name} on PATH`);
  return path;
}

export function launchChromium() {
  return chromium.launch({ executablePath: requireProgram("chromium"), args: CHROMIUM_FLAGS });
}

/** Each opens `url`, calls `fail` if the browser goes away, and gives the function that closes it. */
export const BROWSERS = {
  async chromium(url, fail) {
    const browser = await launchChromium();
    const page = await browser.newPage();
    page.on("crash", () => fail(new Error("Chromium's page crashed")));
    // Playwright's own way of opening a page would wait for scripts that take minutes.
    await page.goto(url.href, { waitUntil: "commit" });
    return () => browser.close();
  },
  firefox(url, fail) {
    const { exited, close } = startFirefox(requireProgram("firefox-esr"), url);
    exited.then(fail);
    return close;
  },
};

/** Runs in the page. */
async function postMessages(input) {
  const post = (message) => fetch("/", { method: "POST", body: JSON.stringify(message) });
  try {
    if (!crossOriginIsolated) throw new Error("the page is not isolated");
    const { default: run } = await import("/bundle.js");
    for await (const value of run(input)) await post({ value });
    await post({ isDone: true, userAgent: navigator.userAgent });
  } catch (error) {
    await post({ failure: `${error}\n${error.stack}` });
  }
}

/** What the default export of the module `entry` yields for `input` in a browser. It may fetch the files in `folder`. */
export async function* messagesOfPage(browser, entry, input, folder) {
  // The peers name Node's modules in branches that a page never takes.
  const external = ["node:*", "fs", "path", "os", "perf_hooks", "worker_threads"];
  const options = { bundle: true, format: "esm", write: false, logLevel: "error", external };
  const { outputFiles } = buildSync({ entryPoints: [entry], ...options });
  const generated = new Map([
    ["page.html", `<!doctype html><script type="module">(${postMessages})(${JSON.stringify(input)})</script>`],
    ["bundle.js", outputFiles[0].contents],
  ]);
  const server = createServer(async (request, response) => {
    if (request.method === "POST" && request.url === "/") server.emit("posted", await json(request));
    const name = basename(request.url);
    const body = generated.get(name) ?? (await readFile(join(folder, name)).catch(() => undefined));
    const type = CONTENT_TYPES[extname(name)] ?? "application/octet-stream";
    response.writeHead(body ? 200 : 404, { "Content-Type": type, Connection: "close", ...ISOLATION }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const messages = on(server, "posted");
  const url = new URL(`http://127.0.0.1:${server.address().port}/page.html`);
  let close;
  try {
    close = await BROWSERS[browser](url, ({ message }) => server.emit("posted", { failure: message }));
    for await (const [{ value, failure, isDone, userAgent }] of messages) {
      if (failure) throw new Error(`in ${browser}: ${failure}`);
      if (isDone) return console.log(userAgent);
      yield value;
    }
  } finally {
    await close?.();
    server.close();
  }
}
