// Runs a program on the installed package, on each host that ndwasm supports.
import { execFile, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { inject } from "vitest";
import { ISOLATION, inChromium, serve, writePage } from "./pages.js";

/** The hosts with shared memory. */
export const THREADED_HOSTS = ["node", "deno", "isolated page"];
export const HOSTS = [...THREADED_HOSTS, "file page"];
/** For a computation that is compared with Node's. The tests of `src/` compare Node's own threads. */
export const OTHER_HOSTS = HOSTS.filter((host) => host !== "node");

/** A project outside the checkout, with the packed package installed. */
export const USER_FOLDER = inject("userFolder");

/** Options for a program that uses `inWorker`: Deno lets a user's worker load its own file only with permission. */
export function allowingWorkers(host) {
  return { flags: host === "deno" ? [`--allow-read=${USER_FOLDER}`] : [] };
}

export const INSTALLED = join(USER_FOLDER, "node_modules/ndwasm");
export const COMMAND = join(USER_FOLDER, "node_modules/.bin/ndwasm");
export const SCRIPT = "node_modules/ndwasm/dist/ndwasm.min.js";

/** A program among the checkout's own packages. */
export const tool = (name) => resolve("node_modules/.bin", name);
/** NDWASM_DENO and NDWASM_TSC name other builds, such as the oldest that are supported. */
export const DENO = process.env.NDWASM_DENO ?? tool("deno");
export const TSC = process.env.NDWASM_TSC ?? tool("tsc");

/** The flag that turns on Node's permission model. */
export const PERMISSION = process.allowedNodeEnvironmentFlags.has("--permission")
  ? "--permission"
  : "--experimental-permission";

const environment = () => ({
  ...process.env,
  DENO_DIR: join(USER_FOLDER, "deno"),
  DENO_NO_UPDATE_CHECK: "1",
  NO_COLOR: "1",
  // Node parses these as it starts, which doubles that time, and no program here uses TLS.
  NODE_EXTRA_CA_CERTS: undefined,
});
const PATIENCE_MS = 100_000;

/** A new folder in that project, holding `files`, which maps names to contents. */
export function userSubfolder(files = {}) {
  const folder = mkdtempSync(join(USER_FOLDER, "folder-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** Runs a command, which must exit by itself and succeed, and gives its `stdout` and `stderr`. */
export function runCommand(command, words, cwd = USER_FOLDER, timeout = PATIENCE_MS) {
  return promisify(execFile)(command, words, { cwd, env: environment(), timeout, maxBuffer: 2 ** 28 }).catch(
    (error) => {
      throw new Error(`${error.message}${error.stdout}`);
    },
  );
}

/** Runs the `ndwasm` command, and gives its `status`, `stdout` and `stderr`, whether it succeeds or not. */
export function attemptNdwasm(cwd, words, input = "") {
  return spawnSync(COMMAND, words, { cwd, input, env: environment(), encoding: "utf8" });
}

/** Runs on the host. `runWorker` is the host's way to run source text on a thread that has its own `nd`. */
export function toolsFor(nd, runWorker) {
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
  import * as search from "ndwasm/search";
  import * as onnx from "ndwasm/onnx";
  import { parentPort, Worker, workerData } from "node:worker_threads";
  const nd = { ...core, embeddings, onnx, search };`;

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
  const { stdout, stderr } = await runCommand(command, [...flags, path]);
  if (stderr) throw new Error(`${command} complained: ${stderr}`);
  return stdout;
}

const SCRIPT_TAG = `<script src="${SCRIPT}"></script>`;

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

function inPage(program, input) {
  return `(async (runWorker) => ${callOf(program, input)})(${PAGE_WORKER})`;
}

function runPage(context, root, program, input, { html = SCRIPT_TAG }) {
  const url = `${root}/${writePage(USER_FOLDER, html)}`;
  return inChromium(context, url, (page) => page.evaluate(inPage(program, input)));
}

const RUNNERS = {
  node: (_, program, input, { flags = [] }) => runProcess(process.execPath, flags, program, input),
  deno: (_, program, input, { flags = [] }) => runProcess(DENO, ["run", "--no-prompt", ...flags], program, input),
  "file page": (context, ...rest) => runPage(context, pathToFileURL(USER_FOLDER).href, ...rest),
  async "isolated page"(context, program, input, options) {
    const { origin } = await serve(context, USER_FOLDER, { ...ISOLATION, ...options.headers });
    return runPage(context, origin, program, input, options);
  },
};

/**
 * Runs `program(nd, input, tools)` on one of `HOSTS` and returns its result. `nd` has `nd.embeddings`, `nd.onnx` and `nd.search`.
 * The input and the result travel as JSON, and the program as text: it can use nothing from around it, nor `using` or
 * `import()`.
 *
 * - `await tools.startThreads(count)` sets the thread count and waits for the workers that the host allows.
 * - `await tools.inWorker((nd, message) => result, message)` runs on a worker of the user's own; see
 *   `allowingWorkers`.
 *
 * Deno gets no permission unless `options.flags` grants one. `options.headers` are added to a served page's, and
 * `options.html` replaces a Chromium page's script tag.
 */
export async function runOnHost(context, host, program, input = null, options = {}) {
  return JSON.parse(await RUNNERS[host](context, program, input, options));
}
