// A dense layer, whose weights are packed beforehand into the panels that its kernel reads.
import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { showShape } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { stepOf } from "../layout/regions.js";
import { apply, type Op } from "../ndarray/apply.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { type PlacedCall, packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { FEWEST_ROWS, rangesFor, rowsOf } from "../ndarray/split.js";
import { multiply } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Epilogue, NO_EPILOGUE } from "./activation.js";
import { castTo, checkFloats, checkType, compact, vectorOf, workable, workingType } from "./operands.js";

/** What the panels of a matrix do not say of it. */
export interface Dense {
  readonly type: TypeInfo;
  readonly depth: number;
  readonly columns: number;
  readonly activation?: Epilogue;
}

/** `weights` are `[depth, columns]`. */
export function describeDense(caller: string, { type, layout }: Typed, activation?: Epilogue): Dense {
  const { shape, size } = layout;
  if (shape.length === 2 && size > 0) return { type, depth: shape[0], columns: shape[1], activation };
  throw new NdError("shape", `${caller}: weights must be a matrix with elements, got shape ${showShape(shape)}`);
}

/** The shape of `x` times the layer's weights. */
export function shapeOfRows(caller: string, { layout: { shape } }: Typed, { depth, columns }: Dense): number[] {
  if (shape.at(-1) === depth) return shape.with(-1, columns);
  throw new NdError(
    "shape",
    `${caller}: shapes ${showShape(shape)} and ${showShape([depth, columns])} do not multiply`,
  );
}

/** The `split` of a product whose first input and only result are packed rows. */
function splitRows<Call extends PlacedCall<unknown, Region>>(call: Call): Call[] {
  const {
    inputs: [x, ...others],
    outputs: [y],
  } = call;
  const depth = x.layout.shape.at(-1) as number;
  return rangesFor(y.layout.size * depth, x.layout.size / depth, FEWEST_ROWS).map((range) => ({
    ...call,
    inputs: [rowsOf(x, ...range), ...others],
    outputs: [rowsOf(y, ...range)],
  }));
}

const packOp: Op = {
  name: "packDense",
  rule({ caller, inputs: [weights] }) {
    const { type, depth, columns } = describeDense(caller, weights);
    return packed(TYPES.uint8, [kernelsOf(layers).denseBytes(workingType(type).code, depth, columns)]);
  },
  kernel({ inputs: [weights], outputs: [panels] }) {
    const [depth, columns] = weights.layout.shape;
    // biome-ignore format: the panels, the matrix
    kernelsOf(layers).packDense(
      workingType(weights.type).code, depth, columns, panels.address,
      weights.type.code, weights.address, stepOf(weights, 0), stepOf(weights, 1),
    );
  },
};

/** The inputs are `x`, the panels and perhaps a bias. */
const denseOp: Op<Dense> = {
  name: "dense",
  rule: ({ caller, inputs: [x], params }) => packed(x.type, shapeOfRows(caller, x, params)),
  kernel({ inputs: [x, panels, bias], outputs: [y], params: { depth, columns, activation } }) {
    const { curve, alpha, beta } = activation ?? NO_EPILOGUE;
    // biome-ignore format: the counts, the arrays, the activation
    kernelsOf(layers).applyDense(
      y.type.code, x.layout.size / depth, columns, depth,
      y.address, x.address, panels.address, bias?.address ?? 0, 0,
      curve, alpha, beta,
    );
  },
  split: splitRows,
};

/** The panels of `factor * weights`, as bytes. */
export function packDense(weights: NDArray, factor = 1): NDArray {
  checkFloats("dense: weights", weights);
  return scope(() => apply("dense", packOp, [factor === 1 ? weights : multiply(workable(weights), factor)], undefined));
}

/** `activation(x weights + bias)`, where `x` is `[..., depth]`, and the bias has `columns` elements or one. */
export function dense(layer: Dense, x: NDArray, panels: NDArray, bias?: NDArray): NDArray {
  const { type, columns } = layer;
  checkType("dense: x", x, type);
  return scope(() => {
    const biases = bias && vectorOf("dense: bias", bias, workingType(type), columns);
    return castTo(type, apply("dense", denseOp, compact(workable(x), panels, biases), layer));
  });
}
