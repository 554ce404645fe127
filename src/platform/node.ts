// Node and Deno. Deno takes this route too: its web Worker has no `unref`, and would keep a finished program alive.
import { Buffer } from "node:buffer";
import { availableParallelism } from "node:os";
import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { messageOf } from "../errors.js";
import type { Host } from "./host.js";
import { createFile, isRereadable, listFolder, pathBeside, readFile } from "./node-files.js";

export const host: Host = {
  cores: availableParallelism,
  whyNoSharedMemory: () => undefined,
  maySleep: () => true,
  decodeBase64: (text) => Buffer.from(text, "base64"),
  startWorker(program, message, onError) {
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
