// Reads the list of elementwise formulas, and writes the two things that would otherwise be kept in step with it by hand:
// build/operations.ts, the codes that both languages use, and build/dispatch.ts, which finds the kernel for a code.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const LIST = "assembly/elementwise/formulas.ts";
const SOURCES = { Unary: 1, Binary: 2, Ternary: 3, Choice: 3 };
const CONDITIONS = { numbers: "true", floats: "isFloat<T>()", integers: "!isFloat<T>()" };
/** As many as fit below `OpTrait.Costly`. */
const MOST_ALIKE = 32;

function readFormulas() {
  const [, ...sections] = readFileSync(LIST, "utf8").split(/^\/\/ @kernels /m);
  return sections.flatMap((section) => {
    const [types, loop, costly] = section.split("\n", 1)[0].trim().split(" ");
    return Array.from(section.matchAll(/^export class (\w+) extends (\w+)/gm), ([, name, base]) => {
      const traits = [`${SOURCES[base]} * OpTrait.Source`];
      if (costly) traits.push("OpTrait.Costly");
      if (loop === "predicate") traits.push("OpTrait.Predicate");
      return { name, types, loop, traits: traits.join(" + ") };
    });
  });
}

function codeOf(formula, formulas) {
  const place = formulas.filter(({ traits }) => traits === formula.traits).indexOf(formula);
  if (place >= MOST_ALIKE) throw new Error(`${LIST}: no code is left for ${formula.name}; widen OpTrait`);
  return `  ${formula.name} = ${formula.traits} + ${place},`;
}

function caseOf({ name, types, loop }) {
  const [condition, lanes] = types in CONDITIONS ? [CONDITIONS[types], "T"] : ["true", types];
  return `    case Op.${name}: return ${condition} ? loops.${loop}<formulas.${name}, ${lanes}>() : unreachable();`;
}

function write(name, lines) {
  mkdirSync("build", { recursive: true });
  writeFileSync(`build/${name}.ts`, `// Generated from ${LIST}.\n${lines.join("\n")}\n`);
}

export function listOperations() {
  const formulas = readFormulas();
  // One file cannot import for both languages, since only TypeScript names an extension; so this one has a copy.
  const [traits] = readFileSync("assembly/abi/elementwise.ts", "utf8").match(/const enum OpTrait \{[^}]*\}/);
  write("operations", [traits, "export const enum Op {", ...formulas.map((each) => codeOf(each, formulas)), "}"]);
  write("dispatch", [
    'import * as formulas from "../assembly/elementwise/formulas";',
    'import * as loops from "../assembly/elementwise/loops";',
    'import { Op } from "./operations";',
    "export function numberKernel<T>(op: Op): loops.Kernel {",
    "  switch (op) {",
    ...formulas.map(caseOf),
    "    default: return unreachable();",
    "  }",
    "}",
  ]);
}
