// The build's promises about the modules, and their linking on workers.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { listBinaries } from "../../scripts/kernels/modules.js";
import { sourcesOf } from "../../scripts/kernels/sources.js";
import * as nd from "../../src/index.js";
import { ModuleStore } from "../../src/runtime/module-store.js";
import { randomArray, seeded, useThreads } from "../support/helpers.js";

/** The build's compiler, which takes seconds to load, made to report a refusal and go on to the next job. */
const COMPILER = `const { parentPort } = require("node:worker_threads");
  process.on("uncaughtException", (refusal) => parentPort.postMessage({ refusal }));
  import("./scripts/kernels/compile.js");`;

let compiler = null;
afterAll(() => compiler?.terminate());

/** Compiles `source` as the entry of a family with 256 bytes of static data. */
async function compileFamily(source) {
  const binaries = listBinaries();
  const sources = sourcesOf(["assembly/jobs/pool.ts"], { name: "trial" }, binaries);
  compiler ??= new Worker(COMPILER, { eval: true, execArgv: [] });
  compiler.postMessage({
    label: "the trial",
    sources: { ...sources, "assembly/trial.ts": source },
    flags: ["assembly/trial.ts", "--memoryBase", "1152", "--use", "MODULE_KEY=99"],
    range: { start: 1024, middle: 1152, end: 1280 },
    level: 3,
  });
  const [{ base64, refusal }] = await once(compiler, "message");
  if (refusal) throw refusal;
  return new WebAssembly.Module(Buffer.from(base64, "base64"));
}

test("a family imports what the core exports", async () => {
  const module = await compileFamily(`import { scratch } from "./heap/scratch";
    export function take(): void { store<u8>(scratch(16), 1); }`);
  expect(WebAssembly.Module.imports(module).map(({ module, name }) => `${module}.${name}`)).toEqual([
    "env.memory",
    "0.scratch",
  ]);
});

test.each([
  [
    "reads a variable of the core's",
    'import { holdsLock } from "./heap/sync"; export function held(): bool { return holdsLock(); }',
    /holds state in .*locksHeld/,
  ],
  [
    "has more data than its range",
    `const TABLE = memory.data<u64>([${Array(17).fill(1)}]); export function table(): usize { return TABLE; }`,
    /outgrows its 256 bytes/,
  ],
  [
    "has more vector constants than its range",
    `export function fill(to: usize): void {
      ${Array.from({ length: 9 }, (_, index) => `v128.store(to, i32x4.splat(${index + 1}), ${16 * index});`).join("")}
    }`,
    /outgrows its 256 bytes/,
  ],
])("the build refuses a family that %s", (_, source, message) =>
  expect(compileFamily(source)).rejects.toThrow(message),
);

test("no two binaries share a key or a byte of static data, and the core's lies highest", () => {
  const binaries = listBinaries();
  expect(new Set(binaries.map(({ key }) => key)).size).toBe(binaries.length);
  for (const [index, { range }] of binaries.slice(1).entries()) {
    expect(range.start).toBeGreaterThanOrEqual(binaries[index].range.end);
  }
  expect(binaries.at(-1).isCore).toBe(true);
});

test("a module is published only once a job of its own is spread, and with those that it imports", async () => {
  nd.shutdown();
  await useThreads(3);
  const append = vi.spyOn(ModuleStore.prototype, "append");
  onTestFinished(() => append.mockRestore());
  nd.scope(() => {
    nd.inv(nd.eye(3));
    expect(append).not.toHaveBeenCalled();
    const stack = randomArray(seeded(1), [40, 100, 100]);
    const inverses = Array.from({ length: 20 }, () => nd.inv(stack));
    expect(append).toHaveBeenCalledTimes(2);
    nd.configure({ threads: 1 });
    const alone = nd.inv(stack);
    for (const each of inverses) expect(nd.all(nd.equal(each, alone)).item()).toBe(true);
  });
});
