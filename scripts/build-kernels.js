// Compiles assembly/ into TypeScript files that hold each module's bytes and the types of its exports:
// build/kernels.ts for the core, and build/modules/NAME.ts for each family.
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { CACHE, digest, write } from "./cache.js";
import { piecesOf } from "./kernels/difference.js";
import { listBinaries } from "./kernels/modules.js";
import { sourcesOf } from "./kernels/sources.js";

const COMPILER = "./scripts/kernels/compile.js";
const TOOLS = [
  COMPILER,
  ...["constants", "interleave", "wat"].map((name) => `scripts/kernels/${name}.js`),
  "asconfig.json",
  "node_modules/assemblyscript/package.json",
  "node_modules/binaryen/package.json",
];
/** Every binary exports this, so that the pool can run its tasks. */
const TASK_ENTRY = "assembly/jobs/task.ts";

/** All that a binary's bytes depend on, but for the tools. Set NDWASM_NAMES=1 to keep its functions' names. */
function jobFor(binary, binaries, isChecked) {
  const { name, key, isCore, isRelaxed, range } = binary;
  const entries = [binary.entry, TASK_ENTRY, ...(isChecked ? ["assembly/checked.ts"] : [])];
  const flags = [...entries, "--memoryBase", `${range.middle}`, "--use", `MODULE_KEY=${key}`];
  if (isRelaxed) flags.push("--enable", "relaxed-simd");
  if (isChecked) flags.push("--use", "CHECKED_BUILD=1");
  return {
    ...{ label: `the module "${name}"`, isCore, isRelaxed, range, flags },
    sources: sourcesOf(entries, binary, binaries),
    level: isChecked ? 1 : 3,
    keepsNames: Boolean(process.env.NDWASM_NAMES),
  };
}

/** Compiles, on every core, the jobs whose results are not in the cache. */
async function compileAll(jobs) {
  const tools = digest(...TOOLS.map((path) => readFileSync(path)));
  const pathOf = (job) => `${CACHE}/${digest(tools, JSON.stringify(job)).toString("hex")}.json`;
  const queue = jobs.filter((job) => !existsSync(pathOf(job)));
  const work = async () => {
    const worker = new Worker(COMPILER, { execArgv: [] });
    for (let job = queue.pop(); job; job = queue.pop()) {
      worker.postMessage(job);
      const [result] = await once(worker, "message");
      write(pathOf(job), JSON.stringify(result));
    }
    await worker.terminate();
  };
  await Promise.all(Array.from({ length: Math.min(queue.length, availableParallelism()) }, work));
  return jobs.map((job) => JSON.parse(readFileSync(pathOf(job), "utf8")));
}

async function buildBinaries(isCoreChecked) {
  const binaries = listBinaries();
  const results = await compileAll(binaries.map((each) => jobFor(each, binaries, isCoreChecked && each.isCore)));
  return binaries.map((each, index) => ({
    ...each,
    ...results[index],
    bytes: Buffer.from(results[index].base64, "base64"),
  }));
}

/** Where the import of the memory says "shared", the one byte that a host without shared memory has to change. */
function sharedFlagOffset(bytes) {
  const declaration = Buffer.from("\x03env\x06memory\x02\x03", "latin1");
  const start = bytes.indexOf(declaration);
  if (start < 0) throw new Error("a module does not import a shared memory");
  return start + declaration.length - 1;
}

/** The source of a `Binary` (see src/runtime/binary.ts). */
function binarySource(binary, binaries) {
  const { name, key, isRelaxed, bytes } = binary;
  const plain = binaries.find((other) => other.name === name);
  const dependencies = binary.dependencies.map((wanted) => binaries.find((other) => other.key === wanted));
  return `{
  key: ${key},
  dependencies: [${dependencies.map(variableOf).join(", ")}],
  sharedFlagOffset: ${sharedFlagOffset(bytes)},${isRelaxed ? `\n  base: ${variableOf(plain)},` : ""}
  pieces: ${JSON.stringify(isRelaxed ? piecesOf(bytes, plain.bytes) : [bytes.toString("latin1")])},
}`;
}

function variableOf({ name, isRelaxed }) {
  return `${name}${isRelaxed ? "Relaxed" : "Plain"}`;
}

function interfaceOf({ signatures }) {
  return `export interface Kernels {\n${signatures.map((signature) => `  ${signature}\n`).join("")}}`;
}

function writeSource(path, { entry }, lines) {
  write(path, `// Generated from ${entry}.\n${lines.join("\n")}\n`);
}

function writeCore(path, binaries) {
  const core = binaries.find(({ isCore }) => isCore);
  writeSource(path, core, [
    interfaceOf(core),
    `export const INITIAL_PAGES = ${JSON.parse(readFileSync("asconfig.json", "utf8")).options.initialMemory};`,
    `export const BUILD_CHECKSUM: number = ${digest(...binaries.map(({ bytes }) => bytes)).readInt32LE()};`,
    `export const PACKAGE_VERSION: string = "${JSON.parse(readFileSync("package.json", "utf8")).version}";`,
    `export const LAST_SHIPPED_KEY: number = ${binaries.length - 1};`,
    `export const core = ${binarySource(core, binaries)};`,
  ]);
}

function writeFamily(name, binaries) {
  const own = binaries.filter((binary) => binary.name === name);
  const needed = binaries.filter(({ key }) => own.some(({ dependencies }) => dependencies.includes(key)));
  const [plain, relaxed = plain] = own;
  writeSource(`build/modules/${name}.ts`, plain, [
    'import type { Binary, KernelModule } from "../../src/runtime/binary.js";',
    ...needed.map((other) => `import { ${variableOf(other)} } from "./${other.name}.js";`),
    interfaceOf(plain),
    ...own.map((binary) => `export const ${variableOf(binary)}: Binary = ${binarySource(binary, binaries)};`),
    `export const ${name}: KernelModule<Kernels> = { plain: ${variableOf(plain)}, relaxed: ${variableOf(relaxed)} };`,
  ]);
}

export async function buildKernels() {
  const binaries = await buildBinaries(false);
  const families = new Set(binaries.filter(({ isCore }) => !isCore).map(({ name }) => name));
  writeCore("build/kernels.ts", binaries);
  mkdirSync("build/modules", { recursive: true });
  for (const file of readdirSync("build/modules"))
    if (!families.has(file.split(".")[0])) rmSync(`build/modules/${file}`);
  for (const name of families) writeFamily(name, binaries);
}

/** The core for tests, with guards and sabotage. The families get all their memory from it, so they need no such build. */
export async function buildCheckedKernels() {
  writeCore("build/checked/kernels.ts", await buildBinaries(true));
}
