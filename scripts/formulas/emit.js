// Writes the source of build/formulas.ts. See src/loops/formula.ts for what it holds.
import binaryen from "binaryen";
import { compileToText, FEATURES, listFormulas } from "./compile.js";
import { find, parse, print, straighten } from "./straighten.js";

const VALUE_TYPES = { v128: 0x7b, i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c };
const KINDS = { f: "float", i: "int", u: "uint" };
const CODE_SECTION = 10;
/** Stands for each value in the code of a step, where it is then easy to find. */
const HOLE = ["v128.const", "i8x16", ...Array(16).fill("0x5a")];
const HOLE_BYTES = `253,12,${Array(16).fill(0x5a)}`;
/** What one lane costs, where a formula takes them one at a time. */
const LANE_COST = 20;

/** The binary code of each of some functions, from its declaration of locals to its `end`. */
function assemble(functions) {
  const module = binaryen.parseText(print(["module", ...functions]));
  module.setFeatures(FEATURES);
  if (!module.validate()) throw new Error("the steps of the formulas are not valid");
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

const isValue = (tree) => tree.place !== undefined;
const withHoles = (tree) => (isValue(tree) ? HOLE : Array.isArray(tree) ? tree.map(withHoles) : tree);
const quoted = (bytes) => JSON.stringify(Buffer.from(bytes).toString("latin1"));

/** The bytes of a step's function, less its empty list of locals and its `end`, with its values put back. */
function codeOf(step, binary) {
  const values = [step].flat(Infinity).filter(isValue);
  return `[${`${binary.subarray(1, -1)}`.replaceAll(HOLE_BYTES, () => ~values.shift().place)}]`;
}

function printHelper(func, slot, binary) {
  const typesOf = (head) => func.filter((part) => part[0] === head).map((part) => VALUE_TYPES[part.at(-1)]);
  const signature = `parameters: [${typesOf("param")}], results: [${typesOf("result")}]`;
  return `const helper${slot}: Helper = { slot: ${slot}, ${signature}, code: ${quoted(binary)} };`;
}

function printFormula({ name, arity, traits }, bodies) {
  const flags = traits
    .filter((trait) => trait !== "scalar")
    .map((trait) => `is${trait[0].toUpperCase()}${trait.slice(1)}: true`);
  const fields = [`name: "${name}"`, `arity: ${arity}`, ...flags, `bodies: {\n${bodies.join("")}}`];
  return `export const ${name}: Formula = { ${fields.join(", ")} };`;
}

export async function formulasSource() {
  const formulas = listFormulas();
  const text = await compileToText(formulas);
  if (/\((\w+\.(load|store)|global\.|call_indirect)/.test(text)) throw new Error("a formula uses memory or a global");
  const module = parse(text);
  const functions = new Map(
    module.filter(([head]) => head === "func").map((func) => [func[1], func.filter(([head]) => head !== "type")]),
  );
  const exported = new Map(find("export", module).map(([, name, [, id]]) => [JSON.parse(name), functions.get(id)]));
  const helpersOf = (tree) => [
    ...new Set(find("call", tree).flatMap(([, id]) => [functions.get(id), ...helpersOf(functions.get(id))])),
  ];

  const bodies = new Map(Array.from(exported, ([name, func]) => [name, straighten(name, func)]));
  const helpers = helpersOf([...exported.values()]);
  const steps = [...bodies.values()].flatMap((body) => body.steps);
  // Helpers come first here as in a generated module, so that calls need no relocation.
  const binaries = assemble([...helpers, ...steps.map((step) => ["func", ["result", "v128"], withHoles(step)])]);
  const codes = new Map(steps.map((step, index) => [step, codeOf(step, binaries[helpers.length + index])]));

  const printBody = ({ name, traits }, type) => {
    const { steps, constants } = bodies.get(`${name}_${type}`);
    const called = helpersOf(steps).map((helper) => `helper${helpers.indexOf(helper)}`);
    const cost = traits.includes("scalar") ? (LANE_COST * 128) / type.slice(1) : steps.length;
    const fields = [cost, `"[${steps.map((step) => codes.get(step))}]"`, `[${constants.map(quoted)}]`, `[${called}]`];
    while (fields.at(-1) === "[]") fields.pop();
    return `  ${KINDS[type[0]]}${type.slice(1)}: [${fields.join(", ")}],\n`;
  };
  return [
    "// Generated from assembly/elementwise/.",
    'import type { Formula, Helper } from "../src/loops/formula.js";',
    ...helpers.map((helper, slot) => printHelper(helper, slot, binaries[slot])),
    ...formulas.map((formula) =>
      printFormula(
        formula,
        formula.types.map((type) => printBody(formula, type)),
      ),
    ),
  ].join("\n");
}
