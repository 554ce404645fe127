// From the lists of formulas in AssemblyScript to one optimized module, in the text format.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { main as asc } from "assemblyscript/asc";
import binaryen from "binaryen";

const LISTS = ["assembly/elementwise/formulas", "assembly/elementwise/steps"];
const ARITIES = { Unary: 1, Binary: 2, Ternary: 3 };
const FLOATS = ["f64", "f32"];
const INTEGERS = ["i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8"];
const GROUPS = { floats: FLOATS, integers: INTEGERS, numbers: [...FLOATS, ...INTEGERS] };

export const FEATURES = binaryen.Features.SIMD128 | binaryen.Features.NontrappingFPToInt | binaryen.Features.SignExt;

export function listFormulas() {
  return LISTS.flatMap((list) => {
    const [, ...sections] = readFileSync(`${list}.ts`, "utf8").split(/^\/\/ @formulas /m);
    return sections.flatMap((section) => {
      const [types, ...traits] = section.split("\n", 1)[0].trim().split(" ");
      return Array.from(section.matchAll(/^export class (\w+) extends (\w+)/gm), ([, name, base]) => {
        return { list, name, arity: ARITIES[base], types: GROUPS[types] ?? types.split(","), traits };
      });
    });
  });
}

/** AssemblyScript that exports a function of vectors, such as `Add_f32`, for each formula and lane type. */
function entrySource(formulas) {
  const lines = formulas.flatMap(({ list, name, arity, types, traits }) => {
    const inputs = ["x", "y", "z"].slice(0, arity);
    const parameters = inputs.map((input) => `${input}: v128`);
    const functions = types.map((type) => {
      const callee = traits.includes("scalar") ? `laneByLane<${name}, ${type}>` : `changetype<${name}>(0).of<${type}>`;
      return `export function ${name}_${type}(${parameters}): v128 { return ${callee}(${inputs}); }`;
    });
    return [`import { ${name} } from "./${list}";`, ...functions];
  });
  return ['import { laneByLane } from "./assembly/elementwise/kinds";', ...lines].join("\n");
}

export async function compileToText(formulas) {
  const virtual = { "entry.ts": entrySource(formulas), "settings.json": "{}" };
  const flags = "--config settings.json --runtime stub --enable simd --noAssert --use abort= --disableWarning 112";
  let binary;
  const { error } = await asc(["entry.ts", ...flags.split(" "), "--outFile", "formulas.wasm"], {
    stderr: process.stderr,
    readFile(name, directory) {
      const path = resolve(directory, name);
      if (name in virtual || !existsSync(path)) return virtual[name] ?? null;
      return readFileSync(path, "utf8").replaceAll(/^\/\/ @inline$/gm, "@inline");
    },
    writeFile(_name, contents) {
      binary = contents;
    },
  });
  if (error) throw new Error("the formulas do not compile");

  const module = binaryen.readBinary(binary);
  module.setFeatures(FEATURES);
  binaryen.setOptimizeLevel(3);
  binaryen.setShrinkLevel(0);
  // What the source leaves out of line stays there, and whole.
  binaryen.addPassToSkip("inlining-optimizing");
  binaryen.addPassToSkip("dae-optimizing");
  module.optimize();
  return module.emitText();
}
