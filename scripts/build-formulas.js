// Compiles each elementwise formula for each of its lane types into build/formulas.ts, ready for loops to splice in.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { CACHE, digest, write } from "./cache.js";

const FOLDERS = ["assembly/simd", "assembly/elementwise", "scripts/formulas"];
const FILES = [
  "assembly/abi/elementwise.ts",
  "node_modules/assemblyscript/package.json",
  "node_modules/binaryen/package.json",
];

function fingerprint() {
  const sources = FOLDERS.flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));
  return digest(...[...sources.sort(), ...FILES].flatMap((path) => [path, readFileSync(path)])).toString("hex");
}

export async function buildFormulas() {
  const cached = `${CACHE}/formulas-${fingerprint()}.ts`;
  if (!existsSync(cached)) {
    // The compilers take seconds to load.
    const { formulasSource } = await import("./formulas/emit.js");
    write(cached, await formulasSource());
  }
  write("build/formulas.ts", readFileSync(cached, "utf8"));
}
