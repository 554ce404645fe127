// The record that every elementwise op has: operands that broadcast, one formula, and a derivative for each operand.
import { checkElement, isScalar, type Scalar } from "../../dtype.js";
import { type Layout, type Order, SCALAR_LAYOUT, sameNumbers } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { withEach } from "../../ndarray/arguments.js";
import { apply, type NDArray, type Op } from "../../ndarray/ndarray.js";
import { type Call, type Immediate, isImmediate, packed, type Typed } from "../../ndarray/op.js";
import { runFormula } from "./kernel.js";
import { runPacked } from "./packed.js";
import { inputTypeOf, resultTypeOf, type Step } from "./step.js";

/** An array, or a scalar that stands for every element. */
export type Operand = NDArray | Scalar;

/** @internal What a derivative is written in: the cotangent `g`, the operands, and the result `y`. */
export interface Point {
  readonly g: NDArray;
  readonly a: NDArray | number;
  readonly b: NDArray | number;
  readonly c: NDArray | number;
  readonly y: NDArray;
}

/** @internal `g` times the partial derivative by each operand; `FLAT` where that is zero wherever it exists. */
export type Derivatives = readonly (((point: Point) => NDArray) | typeof FLAT)[];

/** @internal */
export const FLAT = undefined;

/** @internal */
export type MapOp = Op<Step, Typed, Immediate>;

/** The layout that all the arrays have, if they are packed alike. That is the common case, and makes no garbage. */
function sharedLayout(inputs: readonly (Typed | Immediate)[]): Layout | undefined {
  let shared: Layout | undefined;
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    if (isImmediate(input) || input.layout === shared) continue;
    const { layout } = input;
    if (!layout.isContiguous) return undefined;
    if (shared && !(layout.order === shared.order && sameNumbers(layout.shape, shared.shape))) return undefined;
    shared ??= layout;
  }
  return shared ?? SCALAR_LAYOUT;
}

/** Column-major if every operand with an order to speak of is, so that nothing is transposed for nothing. */
function orderOf(layouts: readonly Layout[]): Order {
  const ordered = layouts.filter(({ size, shape }) => size > 1 && !shape.includes(size));
  return ordered.length > 0 && ordered.every(({ order }) => order === "f") ? "f" : "c";
}

function rule({ caller, inputs, params }: Call<Step, Typed | Immediate>): Typed {
  const type = resultTypeOf(params);
  const layout = sharedLayout(inputs);
  if (layout) return { type, layout };
  const layouts = inputs.filter((input): input is Typed => !isImmediate(input)).map(({ layout }) => layout);
  const shapes = layouts.map(({ shape }) => shape);
  return packed(type, broadcastShapes(caller, shapes), orderOf(layouts));
}

const fuse: MapOp["fuse"] = ({ inputs, params }) => ({
  build: (loop) =>
    loop.formula(
      params.op,
      resultTypeOf(params),
      ...inputs.map((_, place) => loop.input(place, inputTypeOf(params, place))),
    ),
});

/** @internal Without `derivatives` it has no gradient, which is right for an op that never gives floats. */
export function mapOp(name: string, derivatives?: Derivatives): MapOp {
  const gradient: MapOp["gradient"] = ({ inputs, outputs: [y] }, [g]) => {
    const [a, b, c] = inputs as (NDArray | number)[];
    return (derivatives as Derivatives).map((derivative) => derivative && (() => derivative({ g, a, b, c, y })));
  };
  return {
    name,
    writer: "elementwise",
    rule,
    kernel: runFormula,
    shortcut: runPacked,
    fuse,
    gradient: derivatives && gradient,
  };
}

/** @internal As `withArray`, except that a scalar stays one. */
export function withOperands<T>(caller: string, given: readonly unknown[], use: (operands: Operand[]) => T): T {
  return withEach(() => `${caller}: an operand`, given, use, isScalar);
}

/** @internal `operands` have been checked. Scalars must fit the step's dtype. */
export function applyMap(caller: string, op: MapOp, step: Step, operands: readonly Operand[], out?: NDArray): NDArray {
  const inputs = operands.map((operand, place) =>
    isScalar(operand) ? checkElement(caller, operand, inputTypeOf(step, place)) : operand,
  );
  return apply(caller, op, inputs, step, out);
}
