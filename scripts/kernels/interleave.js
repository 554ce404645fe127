// Interleaves the long, independent chains of vector arithmetic in straight-line code.
//
// A loop that evaluates a polynomial on four vectors has four such chains. Node 20's V8 interleaves them itself, but
// current V8 emits them one after another, and the processor then waits on each instruction's latency. This is a list
// scheduler that takes first the instruction with the longest path ahead of it. No result changes.
import { instruction } from "./wat.js";

/** Code with fewer float operations or a shorter critical path is left as it was tuned by hand. */
const LEAST_OPERATIONS = 32;
const LEAST_PATH = 16;

const STRAIGHT = /^(local\.|drop$|[if](32|64)\.(?!atomic)|v128\.|[if]\d+x\d+\.)/;
const IS_SCALAR_RESULT = /\.(all_true|any_true|bitmask)$|^i(8x16|16x8)\.extract|^[if](32|64)\.(eqz?|ne|[lg][te](_.)?)$/;

const isStraight = ({ name, operands }) => STRAIGHT.test(name) && operands.every(isStraight);

function typeOf(name) {
  if (IS_SCALAR_RESULT.test(name)) return "i32";
  if (name.includes("extract_lane")) return name.slice(0, 3);
  return /^(v128|[if]\d+x)/.test(name) ? "v128" : name.slice(0, 3);
}

/** The operations of `statements` in their order, each with those that it must follow, and the locals' last values. */
function graphOf(statements) {
  const operations = [];
  const values = new Map();
  let lastStore = [];
  let loads = [];
  const visit = (node) => {
    const inputs = node.operands.map(visit);
    const local = node.head.slice(node.name.length + 1);
    if (node.name === "local.get") return values.get(local) ?? { leaf: node };
    if (node.name.endsWith(".const")) return { leaf: node };
    if (node.name === "drop") return inputs[0];
    if (node.name.startsWith("local.")) return values.set(local, inputs[0]).get(local);
    const [isLoad, isStore] = [node.name.includes(".load"), node.name.includes(".store")];
    const after = [...inputs, ...(isLoad || isStore ? lastStore : []), ...(isStore ? loads : [])];
    const operation = { node, inputs, after, isStore, path: 0 };
    if (isLoad) loads.push(operation);
    if (isStore) [lastStore, loads] = [[operation], []];
    operations.push(operation);
    return operation;
  };
  statements.forEach(visit);
  for (const operation of operations.toReversed()) {
    for (const earlier of operation.after) earlier.path = Math.max(earlier.path, operation.path + 1);
  }
  return { operations, values };
}

/** `declare(type)` gives the name of a new local. */
function schedule(statements, declare) {
  const { operations, values } = graphOf(statements);
  const arithmetic = operations.filter(({ node }) => /^f\d+x/.test(node.name));
  const longest = Math.max(0, ...arithmetic.map(({ path }) => path));
  if (arithmetic.length < Math.max(LEAST_OPERATIONS, 2 * longest) || longest < LEAST_PATH) return statements;
  const read = ({ leaf, local }) => leaf ?? instruction(`local.get ${local}`);
  const scheduled = operations
    .sort((a, b) => b.path - a.path)
    .map((operation) => {
      const computed = instruction(operation.node.head, ...operation.inputs.map(read));
      if (operation.isStore) return computed;
      operation.local = declare(typeOf(operation.node.name));
      return instruction(`local.set ${operation.local}`, computed);
    });
  // All are read onto the stack before any is set, since one local's last value may be another's first.
  const assignments = [...values.keys()].reverse().map((local) => instruction(`local.set ${local}`));
  return [...scheduled, ...[...values.values()].map(read), ...assignments];
}

export function interleaveChains(node, declare) {
  for (const operand of node.operands) interleaveChains(operand, declare);
  if (!["func", "loop", "block", "then", "else"].includes(node.name)) return;
  const isStatement = (each) => isStraight(each) && /^(local\.set|drop)$|\.store/.test(each.name);
  const runs = [[]];
  for (const operand of node.operands) {
    if (isStatement(operand)) runs.at(-1).push(operand);
    else runs.push(operand, []);
  }
  node.operands = runs.flatMap((run) => (Array.isArray(run) ? schedule(run, declare) : run));
}
