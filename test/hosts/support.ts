// Runs a program on the installed package, on each host that ndwasm supports.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, inject } from "vitest";

/** The hosts with shared memory. */
export const THREADED_HOSTS = ["node", "deno", "isolated page"];
export const HOSTS = [...THREADED_HOSTS, "file page"];

/** A project outside the checkout, with the packed package installed. */
export const USER_FOLDER = inject("userFolder");

/** Options for a program that uses `inWorker`: Deno lets a user's worker load its own file only with permission. */
export function allowingWorkers(host) {
  return { flags: host === "deno" ? [`--allow-read=${USER_FOLDER}`] : [] };
}

const SCRIPT = "node_modules/ndwasm/dist/ndwasm.min.js";
const PATIENCE_MS = 100_000;

/** Runs on the host. `runWorker` is the host's way to run source text on a thread that has its own `nd`. */
function toolsFor(nd, runWorker) {
  return {
    async startThreads(threads) {
      nd.configure({ threads });
      nd.zeros([1 << 18], { dtype: "uint8" }).dispose();
      while (nd.info().workers < nd.info().threads - 1) await new Promise((wake) => setTimeout(wake, 5));
    },
    inWorker: (program, message) => runWorker(String(program), message),
  };
}

/** An expression for the JSON of the program's result, where `nd` and `runWorker` are in scope. */
function callOf(program, input) {
  return `JSON.stringify(await (${program})(nd, ${JSON.stringify(input)}, (${toolsFor})(nd, runWorker)) ?? null)`;
}

const IMPORTS = `
  import * as core from "ndwasm";
  import * as embeddings from "ndwasm/embeddings";
  import * as onnx from "ndwasm/onnx";
  import { parentPort, Worker, workerData } from "node:worker_threads";
  const nd = { ...core, embeddings, onnx };`;

/** The program must exit by itself, with nothing on standard error. */
async function runProcess(command, flags, program, input) {
  const path = join(USER_FOLDER, `${randomUUID()}.js`);
  writeFileSync(
    path,
    `${IMPORTS}
    const runWorker = (program, message) => new Promise((resolve, reject) => {
      new Worker(new URL(import.meta.url), { workerData: { program, message } })
        .once("message", resolve).once("error", reject);
    });
    if (workerData) parentPort.postMessage(await (0, eval)(workerData.program)(nd, workerData.message));
    else console.log(${callOf(program, input)});`,
  );
  const env = { ...process.env, DENO_DIR: join(USER_FOLDER, "deno"), DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };
  const options = { cwd: USER_FOLDER, env, timeout: PATIENCE_MS, maxBuffer: 2 ** 28 };
  const { stdout, stderr } = await promisify(execFile)(command, [...flags, path], options);
  if (stderr) throw new Error(`${command} complained: ${stderr}`);
  return stdout;
}

let browser = null;
afterAll(async () => (await browser)?.close());

export function launchChromium(context) {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  context.skip(!executablePath, "no chromium on PATH");
  // Playwright itself turns off the browser's background traffic.
  const args = ["--disable-gpu", "--disable-quic"];
  browser ??= import("playwright-core").then(({ chromium }) => chromium.launch({ executablePath, args }));
  return browser;
}

const PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script src="${SCRIPT}"></script>`;

const PAGE_WORKER = `(program, message) => new Promise((resolve, reject) => {
  const source = \`importScripts("\${document.scripts[0].src}");
    onmessage = async ({ data }) => {
      try { postMessage(await (\${program})(nd, data)); close(); } catch (error) { reportError(error); }
    };\`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => reject(new Error(message));
  worker.postMessage(message);
})`;

async function runPage(context, url, program, input) {
  const page = await (await launchChromium(context)).newPage();
  context.onTestFinished(() => page.close());
  const crashed = new Promise((_, reject) => page.on("pageerror", reject));
  const run = async () => {
    await page.goto(url);
    return page.evaluate(`(async (runWorker) => ${callOf(program, input)})(${PAGE_WORKER})`);
  };
  return Promise.race([run(), crashed]);
}

function filePageUrl() {
  const path = join(USER_FOLDER, `${randomUUID()}.html`);
  writeFileSync(path, PAGE);
  return pathToFileURL(path).href;
}

async function isolatedPageUrl(context, headers = {}) {
  const server = createServer(({ url }, response) => {
    const isScript = url === `/${SCRIPT}`;
    response.writeHead(200, {
      "Content-Type": isScript ? "text/javascript" : "text/html",
      "Cross-Origin-Opener-Policy": "same-origin",
      "Cross-Origin-Embedder-Policy": "require-corp",
      Connection: "close",
      ...headers,
    });
    response.end(isScript ? readFileSync(join(USER_FOLDER, SCRIPT)) : PAGE);
  });
  context.onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}/`;
}

const RUNNERS = {
  node: (_, program, input, { flags = [] }) => runProcess(process.execPath, flags, program, input),
  deno: (_, program, input, { flags = [] }) =>
    runProcess(resolve("node_modules/.bin/deno"), ["run", "--no-prompt", ...flags], program, input),
  "file page": (context, program, input) => runPage(context, filePageUrl(), program, input),
  "isolated page": async (context, program, input, { headers }) =>
    runPage(context, await isolatedPageUrl(context, headers), program, input),
};

/**
 * Runs `program(nd, input, tools)` on one of `HOSTS` and returns its result. `nd` has `nd.embeddings` and `nd.onnx`.
 * The input and the result travel as JSON, and the program as text: it can use nothing from around it, nor `using` or
 * `import()`.
 *
 * - `await tools.startThreads(count)` sets the thread count and waits for the workers that the host allows.
 * - `await tools.inWorker((nd, message) => result, message)` runs on a worker of the user's own; see
 *   `allowingWorkers`.
 *
 * Deno gets no permission unless `options.flags` grants one. `options.headers` are added to the isolated page's.
 */
export async function runOnHost(context, host, program, input = null, options = {}) {
  return JSON.parse(await RUNNERS[host](context, program, input, options));
}
