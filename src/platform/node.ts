// Node and Deno. Deno takes this route too: its web Worker has no `unref`, and would keep a finished program alive.
//
// Node's own modules are fetched on use, and the way to a first result avoids them and `process` where the host has a
// standard call: loading them takes Node 5 ms and Deno 50 ms or more.
import { MODULE_BASE64 } from "../../build/kernels.js";
import { messageOf } from "../errors.js";
import type { Host } from "./host.js";
import { createFile, isRereadable, listFolder, pathBeside, readFile } from "./node-files.js";

export const host: Host = {
  cores: () => globalThis.navigator?.hardwareConcurrency ?? process.getBuiltinModule("node:os").availableParallelism(),
  whyNoSharedMemory: () => undefined,
  maySleep: () => true,
  moduleBytes: () => Reflect.get(Uint8Array, "fromBase64")?.(MODULE_BASE64) ?? host.decodeBase64(MODULE_BASE64),
  decodeBase64: (text) => process.getBuiltinModule("node:buffer").Buffer.from(text, "base64"),
  startWorker(program, message, onError) {
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const source = `import("node:worker_threads").then(({ workerData }) => (${program})(workerData));`;
    // The parent's flags and environment would make each worker load the parent's preloads and loaders again.
    const worker = new Worker(source, { eval: true, workerData: message, execArgv: [], env: {} });
    worker.on("error", (error) => onError(messageOf(error)));
    worker.unref();
  },
  yieldToEvents: () => process.getBuiltinModule("node:timers/promises").setImmediate(),
  isRereadable,
  readFile,
  pathBeside,
  createFile,
  listFolder,
};
