// A worker thread that turns sources into an optimized binary, and checks that it can share a memory with the others.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { parentPort } from "node:worker_threads";
import { main as asc } from "assemblyscript/asc";
import binaryen from "binaryen";
import { ConstantTable, hoistConstants } from "./constants.js";
import { interleaveChains } from "./interleave.js";
import { rewriteFunctions } from "./wat.js";

const { Features } = binaryen;
const FEATURES = [
  "SIMD128",
  "Atomics",
  "BulkMemory",
  "BulkMemoryOpt",
  "NontrappingFPToInt",
  "SignExt",
  "MutableGlobals",
]
  .map((name) => Features[name])
  .reduce((all, feature) => all | feature);

async function compile({ label, flags, sources, isCore }) {
  const start = isCore ? [] : ["--exportStart", "start"];
  const outputs = {};
  // "--debug" keeps the functions' names, by which they are ordered later.
  const { error, stderr } = await asc([...flags, ...start, "--debug", "--outFile", "module.wasm"], {
    readFile: (name) =>
      name.endsWith(".json") ? readFileSync(name, "utf8") : (sources[posix.normalize(name)] ?? null),
    writeFile: (name, contents) => void Object.assign(outputs, { [posix.basename(name)]: contents }),
  });
  if (error) throw new Error(`${label} does not compile: ${error.message}\n${stderr}`);
  const signatures = Array.from(outputs["module.d.ts"].matchAll(/^ +export function (.*)$/gm), ([, each]) => each);
  return { unoptimized: outputs["module.wasm"], signatures };
}

function optimize(module, { level }) {
  binaryen.setOptimizeLevel(level);
  binaryen.setShrinkLevel(0);
  binaryen.setLowMemoryUnused(true);
  // By default every function with one caller is inlined. V8 spills registers in the giants that this makes, and
  // takes long to optimize them.
  binaryen.setOneCallerInlineMaxSize(40);
  module.optimize();
  // The instances of a generic function then lie together, within the reach of gzip.
  module.runPasses(["reorder-functions-by-name"]);
}

/** Comes after the optimizer, which would undo it. */
function tuneForV8(text, { label, range }) {
  const table = new ConstantTable(range.start);
  const tuned = rewriteFunctions(text, (func, declare) => {
    interleaveChains(func, declare);
    hoistConstants(func, declare, table);
  });
  if (table.end > range.middle) throw tooMuchData(label, range);
  return tuned.replace(/\)\s*$/, () => `${table.text})`);
}

function tooMuchData(label, range) {
  return new Error(`${label} outgrows its ${range.end - range.start} bytes of static data: raise its "static="`);
}

/** A family that used one of the core's variables would get a zeroed copy of it. */
function checkStateless(module, { label }) {
  // The start function only sets variables, such as those in the core's files that were read for their types.
  module.removeExport("start");
  module.runPasses(["remove-unused-module-elements"]);
  for (let index = 0; index < module.getNumGlobals(); index++) {
    const { name, mutable } = binaryen.getGlobalInfo(module.getGlobalByIndex(index));
    if (!mutable || name.startsWith("~")) continue;
    const remedy = "keep the variable in the core, and export the function that uses it from assembly/index.ts";
    throw new Error(`${label} holds state in ${name}: ${remedy}`);
  }
}

/** Ranges that overlapped would corrupt each other without a sign. */
function checkStaticData(text, { label, range }) {
  for (const [, offset, data] of text.matchAll(/^ \(data \S+ \(i32\.const (\d+)\) "(.*)"\)$/gm)) {
    const end = Number(offset) + data.replaceAll(/\\(?:[0-9a-f]{2}|.)/g, "-").length;
    if (offset < range.middle || end > range.end) throw tooMuchData(label, range);
  }
}

parentPort.on("message", async (job) => {
  const { unoptimized, signatures } = await compile(job);
  const features = job.isRelaxed ? FEATURES | Features.RelaxedSIMD : FEATURES;
  const module = binaryen.readBinary(unoptimized);
  module.setFeatures(features);
  binaryen.setDebugInfo(true);
  // Before the optimizer, which would fold a variable that is only read into its first value.
  if (!job.isCore) checkStateless(module, job);
  optimize(module, job);
  const text = module.emitText();
  module.dispose();
  checkStaticData(text, job);

  const finished = binaryen.parseText(tuneForV8(text, job));
  finished.setFeatures(features);
  finished.runPasses(["coalesce-locals", "reorder-locals", "vacuum"]);
  if (!finished.validate()) throw new Error(`${job.label} is not valid`);
  binaryen.setDebugInfo(job.keepsNames);
  const base64 = Buffer.from(finished.emitBinary()).toString("base64");
  finished.dispose();
  const imported = Array.from(text.matchAll(/^ \(import "([1-9]\d*)"/gm), ([, key]) => Number(key));
  parentPort.postMessage({ base64, signatures, dependencies: [...new Set(imported)] });
});
