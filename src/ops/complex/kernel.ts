// Runs a complex formula as a generated loop, to which each part of a complex array is a strided array of floats.
import { partTypeOf, TYPES, type TypeInfo } from "../../dtype.js";
import type { Region } from "../../layout/overlap.js";
import { stretch } from "../../layout/regions.js";
import { partLayout } from "../../layout/views.js";
import { prepareMap } from "../../loops/map.js";
import type { Loop, Term } from "../../loops/program.js";
import { type Immediate, isImmediate, type PlacedCall } from "../../ndarray/op.js";
import type { ComplexFormula, Expression, Pair } from "./expression.js";

/** A formula, and the complex dtype that its operands are cast to. */
export interface ComplexResolution {
  readonly op: ComplexFormula;
  readonly type: TypeInfo;
}

type ComplexCall = PlacedCall<ComplexResolution, Region, Immediate>;

export function resultTypeOf({ op, type }: ComplexResolution): TypeInfo {
  return op.gives === "complex" ? type : op.gives === "real" ? partTypeOf(type) : TYPES.bool;
}

/** Its operands are two for each array, the result first. Its numbers are one for each input, then `constants`. */
interface Prepared {
  readonly loop: Loop;
  readonly constants: readonly number[];
}

function prepare({ caller, inputs, outputs: [result], params }: ComplexCall): Prepared {
  const { op } = params;
  const part = partTypeOf(params.type);
  const working = op.isWide ? TYPES.float64 : part;
  const terms: Term[] = [];
  const constants: number[] = [];
  const known = new Map<Expression, number>();
  const add = (term: Term): number => terms.push(term) - 1;
  const cast = (input: number, type: TypeInfo): number =>
    terms[input].type === type ? input : add({ kind: "cast", type, input });

  const lower = (expression: Expression): number => {
    if (typeof expression === "number") {
      return add({ kind: "number", type: working, index: inputs.length + constants.push(expression) - 1 });
    }
    if ("formula" in expression) {
      const { formula } = expression;
      const type = formula.isPredicate ? TYPES.bool : working;
      return add({ kind: "formula", type, formula, inputs: expression.inputs.map(termOf) });
    }
    const { place } = expression;
    const input = inputs[place];
    const type = expression.part === "truth" ? TYPES.bool : part;
    const operand = 2 * (place + 1) + Number(expression.part === "im");
    const given = isImmediate(input)
      ? add({ kind: "number", type, index: place })
      : cast(add({ kind: "load", type: partTypeOf(input.type), operand }), type);
    return type === TYPES.bool ? given : cast(given, working);
  };
  // A map would take -0 for 0, so constants are not shared.
  const termOf = (expression: Expression): number => {
    const term = known.get(expression) ?? lower(expression);
    if (typeof expression !== "number") known.set(expression, term);
    return term;
  };

  const operands = inputs.map((input, place): Pair => {
    const isCondition = op.isConditional && place === inputs.length - 1;
    const hasParts = !isImmediate(input) && input.type.kind === "complex";
    return [{ place, part: isCondition ? "truth" : "re" }, hasParts ? { place, part: "im" } : 0];
  });
  const stores = op.of(...operands).map((expression, operand) => {
    const rounded = cast(termOf(expression), partTypeOf(resultTypeOf(params)));
    return { term: cast(rounded, partTypeOf(result.type)), operand };
  });
  const layouts = [result, ...inputs].flatMap((each) => {
    const { type, layout } = isImmediate(each) ? result : stretch(caller, each, result.layout.shape);
    return Array(2).fill(type.kind === "complex" ? partLayout(layout) : layout);
  });
  return { loop: prepareMap({ terms, stores }, layouts), constants };
}

/** Preparing a loop costs far more than a small operation does, so each formula keeps its latest. */
const recent = /* @__PURE__ */ new WeakMap<ComplexFormula, Map<string, Prepared>>();
const MOST_RECENT = 64;

function preparedFor(call: ComplexCall): Prepared {
  const { op, type } = call.params;
  let key: string = type.name;
  for (const each of [...call.outputs, ...call.inputs]) {
    key += isImmediate(each) ? ";" : `;${each.type.code} ${each.layout.shape} ${each.layout.strides}`;
  }
  const loops = recent.get(op) ?? new Map<string, Prepared>();
  let prepared = loops.get(key);
  if (prepared === undefined) {
    prepared = prepare(call);
    if (loops.size === MOST_RECENT) loops.clear();
    recent.set(op, loops.set(key, prepared));
  }
  return prepared;
}

/** The result has any strides, and is apart from each input or the very same elements. */
export function runComplexFormula(call: ComplexCall): void {
  const { loop, constants } = preparedFor(call);
  const addresses: number[] = [];
  for (const each of [...call.outputs, ...call.inputs]) {
    if (isImmediate(each)) addresses.push(0, 0);
    else addresses.push(each.address, each.address + each.type.bytes / 2);
  }
  // The loop reads only the inputs that are numbers.
  loop.run(addresses, [...(call.inputs as readonly Immediate[]), ...constants]);
}
