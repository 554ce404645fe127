// Real threads for tests of src/. A worker cannot load TypeScript, so it gets a bundle.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import * as kernels from "../../build/kernels.js";

const ENTRY = `export * from "./src/index.js"; export { engine } from "./src/runtime/runtime.js";
  export * as embeddings from "./src/embeddings/index.js"; export * as onnx from "./src/onnx/index.js";`;
let bundling = null;

/** Gives the bundle whichever build of the kernels the test has. */
const sameKernels = {
  name: "same kernels",
  setup: ({ onLoad }) =>
    onLoad({ filter: /build.kernels\.ts$/ }, () => ({ contents: JSON.stringify(kernels), loader: "json" })),
};

/** A script that defines `nd`, with `nd.engine`, `nd.embeddings` and `nd.onnx` added. */
export function bundleLibrary() {
  bundling ??= build({
    stdin: { contents: ENTRY, resolveDir: "." },
    inject: ["src/platform/dispose-symbol.ts"],
    plugins: [sameKernels],
    bundle: true,
    platform: "node",
    target: "es2022",
    globalName: "nd",
    format: "iife",
    charset: "utf8",
    write: false,
  }).then(({ outputFiles }) => outputFiles[0].text);
  return bundling;
}

/**
 * Runs `program(nd, input)` on a new thread, with `nd.engine` added, and resolves to its result once the thread has
 * exited by itself. The program travels as text, so it can use nothing from around it.
 */
export async function inWorker(program, input) {
  const source = `${await bundleLibrary()}
    const { parentPort, workerData } = require("node:worker_threads");
    (async () => parentPort.postMessage(await (${program})(nd, workerData)))();`;
  const worker = new Worker(source, { eval: true, workerData: input, execArgv: [] });
  onTestFinished(() => void worker.terminate());
  const [[result]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  return result;
}
