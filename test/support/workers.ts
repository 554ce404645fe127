// Real threads for tests of src/. A worker cannot load TypeScript, so it gets a bundle.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";

const ENTRY = `export * from "./src/index.js"; export { engine } from "./src/runtime/runtime.js";`;
let bundle = "";

/**
 * Runs `program(nd, input)` on a new thread, with `nd.engine` added, and resolves to its result once the thread has
 * exited by itself. The program travels as text, so it can use nothing from around it.
 */
export async function inWorker(program, input) {
  bundle ||= buildSync({
    stdin: { contents: ENTRY, resolveDir: "." },
    inject: ["src/platform/dispose-symbol.ts"],
    bundle: true,
    platform: "node",
    target: "es2022",
    globalName: "nd",
    format: "iife",
    write: false,
  }).outputFiles[0].text;
  const source = `${bundle}
    const { parentPort, workerData } = require("node:worker_threads");
    (async () => parentPort.postMessage(await (${program})(nd, workerData)))();`;
  const worker = new Worker(source, { eval: true, workerData: input, execArgv: [] });
  onTestFinished(() => void worker.terminate());
  const [[result]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  return result;
}
