// Runs a formula over operands of any shapes, strides and dtypes, as a generated loop of its own.
import type { TypeInfo } from "../../dtype.js";
import { sameNumbers } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { stretch } from "../../layout/regions.js";
import { prepareMap } from "../../loops/map.js";
import type { Loop, Program, Term } from "../../loops/program.js";
import { type Immediate, isImmediate, type PlacedCall, type Typed } from "../../ndarray/op.js";
import { inputTypeOf, type Resolution, resultTypeOf } from "./resolution.js";

type FormulaCall = PlacedCall<Resolution, Region, Immediate>;

/** Operand 0 is the result. The input at each place is the next operand, or the number with that index. */
export function programOf(params: Resolution, inputs: readonly (Typed | Immediate)[], stored: TypeInfo): Program {
  const terms: Term[] = [];
  const add = (term: Term): number => terms.push(term) - 1;
  const sources = inputs.map((input, place) => {
    const type = inputTypeOf(params, place);
    if (isImmediate(input)) return add({ kind: "number", type, index: place });
    return add({ kind: "cast", type, input: add({ kind: "load", type: input.type, operand: place + 1 }) });
  });
  const computed = add({ kind: "formula", type: resultTypeOf(params), formula: params.op, inputs: sources });
  return { terms, stores: [{ term: add({ kind: "cast", type: stored, input: computed }), operand: 0 }] };
}

interface Prepared {
  readonly resolved: Resolution;
  /** Undefined for a number. */
  readonly operands: readonly (Typed | undefined)[];
  readonly loop: Loop;
}

/** Preparing a loop costs far more than a small operation does, so the latest for each hash is kept. */
const recent: (Prepared | undefined)[] = [];
const RECENT_SLOTS = 1021;

function slotOf({ op }: Resolution, operands: Prepared["operands"]): number {
  let hash = 0;
  const mix = (number: number): void => {
    hash = (Math.imul(hash, 31) + number) | 0;
  };
  for (let at = 0; at < op.name.length; at++) mix(op.name.charCodeAt(at));
  for (const operand of operands) {
    mix(operand?.type.code ?? -1);
    operand?.layout.shape.forEach(mix);
    operand?.layout.strides.forEach(mix);
  }
  return (hash >>> 0) % RECENT_SLOTS;
}

function areAlike(a: Typed | undefined, b: Typed | undefined): boolean {
  if (a === undefined || b === undefined) return a === b;
  return (
    a.type === b.type && sameNumbers(a.layout.shape, b.layout.shape) && sameNumbers(a.layout.strides, b.layout.strides)
  );
}

function loopFor(call: FormulaCall): Loop {
  const {
    caller,
    inputs,
    outputs: [result],
    params: resolved,
  } = call;
  const operands = [result, ...inputs].map((each) =>
    isImmediate(each) ? undefined : { type: each.type, layout: each.layout },
  );
  const slot = slotOf(resolved, operands);
  const known = recent[slot];
  const isKnown = known?.resolved.op === resolved.op && known.resolved.type === resolved.type;
  if (isKnown && operands.every((operand, place) => areAlike(operand, known.operands[place]))) return known.loop;

  const layouts = inputs.map(
    (input) => (isImmediate(input) ? result : stretch(caller, input, result.layout.shape)).layout,
  );
  const loop = prepareMap(programOf(resolved, inputs, result.type), [result.layout, ...layouts]);
  recent[slot] = { resolved, operands, loop };
  return loop;
}

export function runFormula(call: FormulaCall): void {
  const { inputs, outputs } = call;
  const addresses = [outputs[0].address];
  for (const input of inputs) addresses.push(isImmediate(input) ? 0 : input.address);
  // The loop reads only the inputs that are numbers.
  loopFor(call).run(addresses, inputs as readonly Immediate[]);
}
