// Turns the text of a function into a straight line of steps, each of which gives one vector.

/** The text format as nested lists. */
export function parse(text) {
  const open = [[]];
  for (const token of text.replaceAll(/;;.*/g, "").match(/[()]|[^\s()]+/g)) {
    if (token === "(") open.push([]);
    else if (token === ")") open.at(-2).push(open.pop());
    else open.at(-1).push(token);
  }
  return open[0][0];
}

export const print = (tree) => (Array.isArray(tree) ? `(${tree.map(print).join(" ")})` : tree);

/** The lists in a tree that start with `head`, at any depth. */
export function find(head, tree) {
  if (!Array.isArray(tree)) return [];
  return [...(tree[0] === head ? [tree] : []), ...tree.flatMap((part) => find(head, part))];
}

const DECLARATIONS = ["type", "param", "result", "local"];
const GIVES_VECTOR = /^(v128|[if]\d+x\d+)\.(?!extract_lane|all_true|any_true|bitmask)|^call$/;
const FREE_CONSTANT = /^(0x00000000,?){4}$|^(0xffffffff,?){4}$/;

/**
 * Gives the function's `constants`, as bytes, and its `steps`: trees in which a vector is always an earlier value,
 * `{ place }`, counted through the inputs, the constants and the steps.
 */
export function straighten(name, func) {
  const locals = new Map(find("param", func).map(([, id]) => [id, { id }]));
  const inputs = [...locals.values()];
  const constants = new Map();
  /** By their text, so that none is done twice. */
  const steps = new Map();

  function step(tree) {
    const key = JSON.stringify(tree, ["id"]);
    if (!steps.has(key)) steps.set(key, { id: `step ${steps.size}`, tree });
    return steps.get(key);
  }

  const sequence = (parts) => parts.filter((part) => Array.isArray(part) && !DECLARATIONS.includes(part[0]));
  /** With `isRare`, a call at the root is left for the step that guards it. */
  const evaluateAll = (parts, isRare) =>
    sequence(parts)
      .map((part, at, all) => evaluate(part, isRare && at === all.length - 1))
      .at(-1);

  function evaluate(tree, isRare) {
    if (!Array.isArray(tree)) return tree;
    const [head, ...parts] = tree;
    if (head === "local.get") return locals.get(parts[0]);
    if (head === "local.set" || head === "local.tee") return locals.set(parts[0], evaluate(parts[1])).get(parts[0]);
    if (head === "block") return evaluateAll(parts, isRare);
    if (head === "v128.const" && !FREE_CONSTANT.test(parts.slice(1))) {
      const bytes = new Uint8Array(Uint32Array.from(parts.slice(1), Number).buffer);
      if (!constants.has(`${bytes}`)) constants.set(`${bytes}`, { id: `${bytes}`, bytes });
      return constants.get(`${bytes}`);
    }
    if (head === "if" && print(parts[0]) === "(result v128)") {
      const condition = evaluate(parts[1]);
      const arms = parts.slice(2).map(([side, ...code]) => {
        const before = new Map(locals);
        const arm = [side, evaluateAll(code, true)];
        for (const [id, value] of before) locals.set(id, value);
        return arm;
      });
      return step(["if", parts[0], condition, ...arms]);
    }
    if (/^(if|br|loop|return)/.test(head)) throw new Error(`${name} branches in a way that a formula may not`);
    const evaluated = [head, ...parts.map((part) => evaluate(part))];
    return GIVES_VECTOR.test(head) && !(isRare && head === "call") ? step(evaluated) : evaluated;
  }

  const result = evaluateAll(func.slice(2));
  const values = [...inputs, ...constants.values(), ...steps.values()];
  if (result !== values.at(-1)) values.push(step(result));
  for (const [place, value] of values.entries()) value.place = place;
  return {
    constants: Array.from(constants.values(), ({ bytes }) => bytes),
    steps: Array.from(steps.values(), ({ tree }) => tree),
  };
}
