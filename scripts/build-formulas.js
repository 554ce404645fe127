// Compiles each elementwise formula for each of its lane types into build/formulas.ts, ready for loops to splice in.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const FOLDERS = ["assembly/simd", "assembly/elementwise", "scripts/formulas"];
const FILES = [
  "assembly/abi/elementwise.ts",
  "node_modules/assemblyscript/package.json",
  "node_modules/binaryen/package.json",
];
const CACHE = "node_modules/.cache/ndwasm";

function fingerprint() {
  const sources = FOLDERS.flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));
  const hash = createHash("sha256");
  for (const path of [...sources.sort(), ...FILES]) hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}

/** Whole or not at all, since tests and other builds may be reading. */
function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}

export async function buildFormulas() {
  const cached = `${CACHE}/formulas-${fingerprint()}.ts`;
  if (!existsSync(cached)) {
    // The compilers take seconds to load.
    const { formulasSource } = await import("./formulas/emit.js");
    write(cached, await formulasSource());
  }
  write("build/formulas.ts", readFileSync(cached));
}
