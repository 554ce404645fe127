// Node and Deno. Deno takes this route too: its web Worker has no `unref`, and would keep a finished program alive.
//
// Node's own modules are fetched on use, and the way to a first result avoids them and `process` where the host has a
// standard call: loading them takes Node 5 ms and Deno 50 ms or more.
import { messageOf } from "../errors.js";
import { cpuQuota } from "./cpu-quota.js";
import type { Host } from "./host.js";
import { latin1Bytes } from "./latin1.js";
import { createFile, isRereadable, listFolder, pathBeside, readFile } from "./node-files.js";

function readSystemFile(path: string): string {
  try {
    return process.getBuiltinModule("node:fs").readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function cores(): number {
  // Deno allows for quotas itself, and would ask the user for permission to read them.
  if ("Deno" in globalThis) return navigator.hardwareConcurrency;
  const all = globalThis.navigator?.hardwareConcurrency ?? process.getBuiltinModule("node:os").availableParallelism();
  return process.platform === "linux" ? Math.min(all, cpuQuota(readSystemFile)) : all;
}

function onWorkerExit(action: (hasFailed: boolean) => void): void {
  if (process.getBuiltinModule("node:worker_threads").isMainThread) return;
  const listener = (code: number): void => action(code !== 0);
  // The program's own listeners may still use its arrays, so this one moves behind them as the end nears.
  const listenLast = (): void => void process.off("exit", listener).on("exit", listener);
  process.on("exit", listener).on("beforeExit", listenLast).on("uncaughtExceptionMonitor", listenLast);
}

export const host: Host = {
  cores,
  whyNoSharedMemory: () => undefined,
  maySleep: () => true,
  // Before any code is warm, this is milliseconds quicker than a loop. Deno would have to load its `Buffer`.
  latin1Bytes: (text) => ("Deno" in globalThis ? latin1Bytes(text) : Buffer.from(text, "latin1")),
  decodeBase64: (text) => process.getBuiltinModule("node:buffer").Buffer.from(text, "base64"),
  startWorker(program, message, onError) {
    const { Worker } = process.getBuiltinModule("node:worker_threads");
    const source = `import("node:worker_threads").then(({ workerData }) => (${program})(workerData));`;
    // The parent's flags and environment would make each worker load the parent's preloads and loaders again.
    const worker = new Worker(source, { eval: true, workerData: message, execArgv: [], env: {} });
    worker.on("error", (error) => onError(messageOf(error)));
    worker.unref();
  },
  onWorkerExit,
  yieldToEvents: () => process.getBuiltinModule("node:timers/promises").setImmediate(),
  isRereadable,
  readFile,
  pathBeside,
  createFile,
  listFolder,
};
