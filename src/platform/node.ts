// Node and Deno. Deno takes this route too: its web Worker has no `unref`, and would keep a finished program alive.
import { Buffer } from "node:buffer";
import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { MODULE_BASE64 } from "../../build/kernels.js";
import { messageOf } from "../errors.js";
import type { Host } from "./host.js";
import { createFile, isRereadable, listFolder, pathBeside, readFile } from "./node-files.js";

export const host: Host = {
  cores: availableParallelism,
  whyNoSharedMemory: () => undefined,
  maySleep: () => true,
  moduleBytes: () => Buffer.from(MODULE_BASE64, "base64"),
  decodeBase64: (text) => Buffer.from(text, "base64"),
  startWorker(program, message, onError) {
    // Importing this would load the host's streams, which costs every program 2 ms of its start.
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const source = `import("node:worker_threads").then(({ workerData }) => (${program})(workerData));`;
    // The parent's flags and environment would make each worker load the parent's preloads and loaders again.
    const worker = new Worker(source, { eval: true, workerData: message, execArgv: [], env: {} });
    worker.on("error", (error) => onError(messageOf(error)));
    worker.unref();
  },
  yieldToEvents: () => setImmediate(),
  isRereadable,
  readFile,
  pathBeside,
  createFile,
  listFolder,
};
