// Compiles each elementwise formula for each of its lane types, into build/formulas.ts: code that a generated loop can
// splice in as it stands. See `Body` in src/loops/formula.ts for what such code may assume.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const FOLDERS = ["assembly/simd", "assembly/elementwise"];
const LISTS = ["formulas", "steps"].map((name) => `assembly/elementwise/${name}`);
const COMPILERS = ["node_modules/assemblyscript/package.json", "node_modules/binaryen/package.json"];
const CACHE = "node_modules/.cache/ndwasm";
const OUTPUT = "build/formulas.ts";

const ARITIES = { Unary: 1, Binary: 2, Ternary: 3, Choice: 3 };
const FLOATS = ["f64", "f32"];
const INTEGERS = ["i64", "i32", "i16", "i8", "u64", "u32", "u16", "u8"];
const GROUPS = { floats: FLOATS, integers: INTEGERS, numbers: [...FLOATS, ...INTEGERS] };
const VALUE_TYPES = { v128: 0x7b, i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c };
/** A generated function's own parameters come before the registers. */
const PARAMETERS = ["i32", "i32"];
const CODE_SECTION = 10;

function fingerprint() {
  const sources = FOLDERS.flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));
  const hash = createHash("sha256").update(readFileSync(import.meta.filename));
  for (const path of [...sources.sort(), "assembly/abi/elementwise.ts", ...COMPILERS])
    hash.update(path).update(readFileSync(path));
  return hash.digest("hex");
}

function readList(list) {
  const [, ...sections] = readFileSync(`${list}.ts`, "utf8").split(/^\/\/ @formulas /m);
  return sections.flatMap((section) => {
    const [types, ...traits] = section.split("\n", 1)[0].trim().split(" ");
    return Array.from(section.matchAll(/^export class (\w+) extends (\w+)/gm), ([, name, base]) => {
      return { list, name, arity: ARITIES[base], types: GROUPS[types] ?? types.split(","), traits };
    });
  });
}

/** AssemblyScript that exports a function of vectors, such as `Add_f32`, for each formula and lane type. */
function entrySource(formulas) {
  const lines = formulas.flatMap(({ list, name, arity, types, traits }) => {
    const inputs = ["x", "y", "z"].slice(0, arity);
    const functions = types.map((type) => {
      const callee = traits.includes("scalar") ? `laneByLane<${name}, ${type}>` : `changetype<${name}>(0).of<${type}>`;
      return `export function ${name}_${type}(${inputs.map((input) => `${input}: v128`)}): v128 { return ${callee}(${inputs}); }`;
    });
    return [`import { ${name} } from "./${list}";`, ...functions];
  });
  return ['import { laneByLane } from "./assembly/elementwise/kinds";', ...lines].join("\n");
}

async function compile(source) {
  const { main } = await import("assemblyscript/asc");
  let binary;
  const flags = ["--config", "none.json", "--runtime", "stub", "--enable", "simd", "--noAssert", "--use", "abort="];
  const { error } = await main(
    ["entry.ts", ...flags, "--debug", "--disableWarning", "112", "--outFile", "formulas.wasm"],
    {
      stderr: process.stderr,
      readFile(name, directory) {
        if (name === "entry.ts") return source;
        if (name === "none.json") return "{}";
        const path = resolve(directory, name);
        return existsSync(path) ? readFileSync(path, "utf8").replaceAll(/^\/\/ @inline$/gm, "@inline") : null;
      },
      writeFile(name, contents) {
        if (name.endsWith(".wasm")) binary = contents;
      },
    },
  );
  if (error) throw new Error("the formulas do not compile");
  return binary;
}

function optimizedText(binaryen, binary) {
  const module = binaryen.readBinary(binary);
  module.setFeatures(binaryen.Features.All & ~binaryen.Features.GC & ~binaryen.Features.Multivalue);
  binaryen.setOptimizeLevel(3);
  binaryen.setShrinkLevel(0);
  // This pass counts on locals starting at zero, which registers do not.
  binaryen.addPassToSkip("rse");
  binaryen.setOneCallerInlineMaxSize(0);
  binaryen.setFlexibleInlineMaxSize(0);
  module.optimize();
  return module.emitText();
}

/** The module's functions, as text. Those that it exports are the bodies, and the rest are their helpers. */
function readFunctions(text) {
  const functions = Array.from(
    text.matchAll(/^ \(func (\S+)(.*)\n([\s\S]*?)^ \)$/gm),
    ([whole, name, header, code]) => {
      if (/\((\w+\.(load|store)|global\.|memory\.|call_indirect)/.test(code)) throw new Error(`${name} is not pure`);
      const locals = Array.from(`${header}${code}`.matchAll(/\((?:param|local) (\S+) (\w+)\)/g), ([, id, type]) => ({
        id,
        type,
      }));
      const callees = Array.from(code.matchAll(/\(call (\S+)/g), ([, callee]) => callee);
      return {
        name,
        locals,
        callees,
        whole: whole.replace(/\(type \S+\)/, ""),
        code: code.replaceAll(/^ +\(local .*\n/gm, ""),
      };
    },
  );
  const byName = new Map(functions.map((each) => [each.name, each]));
  const exported = text.matchAll(/\(export "(\w+)" \(func (\S+)\)\)/g);
  const bodies = new Map(Array.from(exported, ([, name, id]) => [name, byName.get(id)]));
  const helpersOf = ({ callees }) => [
    ...new Set(callees.map((id) => byName.get(id)).flatMap((each) => [each, ...helpersOf(each)])),
  ];
  for (const each of functions) each.helpers = helpersOf(each);
  return { bodies, helpers: [...new Set([...bodies.values()].flatMap(({ helpers }) => helpers))] };
}

/** Makes inputs of a body's vector constants, after its own. All zeros and all ones cost nothing to make, and stay. */
function extractConstants({ code, locals, helpers }, arity) {
  if (/splat\s+\(\w+\.const/.test(code)) throw new Error(`a constant was not folded in ${code}`);
  const constants = [];
  const rest = code.replaceAll(/\(v128\.const i32x4 ([^)]+)\)/g, (whole, words) => {
    if (/^(0x00000000 ?){4}$|^(0xffffffff ?){4}$/.test(words)) return whole;
    if (!constants.includes(words)) constants.push(words);
    return `(local.get $constant${constants.indexOf(words)})`;
  });
  return {
    code: rest,
    helpers,
    locals: locals.toSpliced(arity, 0, ...constants.map((_, index) => ({ id: `$constant${index}`, type: "v128" }))),
    constants: constants.map((words) => new Uint8Array(Uint32Array.from(words.split(" "), Number).buffer)),
  };
}

/** The type of each register: enough for the body that needs most, with the vectors first. */
function registersFor(bodies) {
  return Object.keys(VALUE_TYPES).flatMap((type) => {
    const counts = bodies.map(({ locals }) => locals.filter((local) => local.type === type).length);
    return Array(Math.max(...counts)).fill(type);
  });
}

/** The text of a function that has the registers as parameters, since an assembler renumbers only locals. */
function onRegisters({ code, locals }, registers) {
  const place = (id) => {
    const { type } = locals.find((local) => local.id === id);
    const rank = locals.filter((local) => local.type === type).findIndex((local) => local.id === id);
    return PARAMETERS.length + registers.indexOf(type) + rank;
  };
  const moved = code.replaceAll(/(local\.\w+) (\$\w+)/g, (_, access, id) => `${access} ${place(id)}`);
  const parameters = [...PARAMETERS, ...registers].join(" ");
  return `(func (param ${parameters}) (result v128) (block $result (result v128) ${moved.replaceAll("(return", "(br $result")}))`;
}

/** The binary code of each function of a module, from its declaration of locals to its `end`. */
function assemble(binaryen, functions) {
  const module = binaryen.parseText(`(module ${functions.join("\n")})`);
  module.setFeatures(binaryen.Features.SIMD128 | binaryen.Features.NontrappingFPToInt | binaryen.Features.SignExt);
  if (!module.validate()) throw new Error("the relocated formulas are not valid");
  const bytes = module.emitBinary();
  let at = 8;
  const readSize = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * readSize());
  const readSized = () => {
    const size = readSize();
    at += size;
    return bytes.subarray(at - size, at);
  };
  while (bytes[at++] !== CODE_SECTION) readSized();
  readSize();
  return Array.from({ length: readSize() }, readSized);
}

const quoted = (bytes) => `"${Buffer.from(bytes).toString("base64")}"`;
const instructionsIn = (code) => code.match(/\((?!local\.|result|block|then|else|\w+\.const)/g)?.length ?? 0;

function printHelper({ whole }, slot, binary) {
  const typesOf = (pattern) => Array.from(whole.split("\n", 1)[0].matchAll(pattern), ([, type]) => VALUE_TYPES[type]);
  const signature = `parameters: [${typesOf(/\(param \S+ (\w+)/g)}], results: [${typesOf(/\(result (\w+)/g)}]`;
  return `const helper${slot}: Helper = { slot: ${slot}, ${signature}, code: ${quoted(binary)} };`;
}

function printBody(body, lanes, helpers) {
  // Without its empty list of locals and its `end`, a function is an expression.
  const fields = [instructionsIn(body.code) * lanes, quoted(body.binary.subarray(1, -1))];
  if (body.constants.length > 0 || body.helpers.length > 0) fields.push(`[${body.constants.map(quoted)}]`);
  if (body.helpers.length > 0) fields.push(`[${body.helpers.map((helper) => `helper${helpers.indexOf(helper)}`)}]`);
  return `[${fields.join(", ")}]`;
}

function printFormula({ name, arity, types, traits }, bodies, helpers) {
  const fields = types.map((type) => {
    const lanes = traits.includes("scalar") ? 128 / type.slice(1) : 1;
    const dtype = type.replace(/^\D/, (kind) => ({ f: "float", i: "int", u: "uint" })[kind]);
    return `    ${dtype}: ${printBody(bodies.get(`${name}_${type}`), lanes, helpers)},\n`;
  });
  const flags = traits
    .filter((trait) => trait !== "scalar")
    .map((trait) => ` is${trait[0].toUpperCase()}${trait.slice(1)}: true,`);
  return `export const ${name}: Formula = {\n  name: "${name}", arity: ${arity},${flags.join("")}\n  bodies: {\n${fields.join("")}  },\n};`;
}

async function generate() {
  const { default: binaryen } = await import("binaryen");
  const formulas = LISTS.flatMap(readList);
  const { bodies: functions, helpers } = readFunctions(optimizedText(binaryen, await compile(entrySource(formulas))));
  const bodies = new Map();
  for (const { name, arity, types } of formulas) {
    for (const type of types) bodies.set(`${name}_${type}`, extractConstants(functions.get(`${name}_${type}`), arity));
  }
  const registers = registersFor([...bodies.values()]);
  // Helpers come first here as in a generated module, so that calls need no relocation.
  const texts = [
    ...helpers.map(({ whole }) => whole),
    ...Array.from(bodies.values(), (body) => onRegisters(body, registers)),
  ];
  const binaries = assemble(binaryen, texts);
  for (const [index, body] of [...bodies.values()].entries()) body.binary = binaries[helpers.length + index];

  const counts = [...new Set(registers)].map((type) => [
    registers.filter((each) => each === type).length,
    VALUE_TYPES[type],
  ]);
  return [
    "// Generated from assembly/elementwise/.",
    'import type { Formula, Helper } from "../src/loops/formula.js";',
    "/** The locals that bodies work in, as counts and value types. */",
    `export const REGISTERS: readonly (readonly [number, number])[] = ${JSON.stringify(counts)};`,
    ...helpers.map((helper, slot) => printHelper(helper, slot, binaries[slot])),
    ...formulas.map((formula) => printFormula(formula, bodies, helpers)),
  ].join("\n");
}

/** Whole or not at all, since tests and other builds may be reading. */
function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text);
  renameSync(`${path}.${process.pid}`, path);
}

export async function buildFormulas() {
  const cached = `${CACHE}/formulas-${fingerprint()}.ts`;
  if (!existsSync(cached)) write(cached, await generate());
  write(OUTPUT, readFileSync(cached));
}
