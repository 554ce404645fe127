// A dense layer, with its weights packed once.

import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import { createFilled, type NDArray } from "../ndarray/ndarray.js";
import { multiply } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Activation, type CurveArguments, curveOf } from "./activation.js";
import { checkFloats, checkType, computeFloats, Layer, packedAs, vectorOf, workingType } from "./operands.js";

export interface DenseOptions {
  activation?: Activation;
  /** A factor for the weights. */
  alpha?: number;
}

/** The extents of a dense layer's weights. */
export function checkMatrix(caller: string, weights: NDArray): readonly number[] {
  const { shape, size } = weights.layout;
  if (shape.length === 2 && size > 0) return shape;
  throw new NdError("shape", `${caller}: weights must be a matrix with elements, got shape ${showShape(shape)}`);
}

/** The shape of `x` times weights of `depth` by `columns`. */
export function shapeOfRows(caller: string, x: NDArray, depth: number, columns: number): number[] {
  const { shape } = x.layout;
  if (shape[shape.length - 1] === depth) return shape.with(-1, columns);
  throw new NdError(
    "shape",
    `${caller}: shapes ${showShape(shape)} and ${showShape([depth, columns])} do not multiply`,
  );
}

function pack(weights: NDArray, type: TypeInfo): NDArray {
  const [depth, columns] = weights.layout.shape;
  const [row, column] = weights.layout.strides.map((stride) => stride * weights.type.bytes);
  return createFilled(
    TYPES.uint8,
    packedLayout([kernelsOf(layers).denseBytes(type.code, depth, columns)]),
    ({ address }) =>
      kernelsOf(layers).packDense(type.code, depth, columns, address, weights.type.code, weights.address, row, column),
  );
}

/** Weights are `[depth, columns]`, and the bias has `columns` elements or one. */
export class Dense extends Layer<{ panels: NDArray; bias?: NDArray }> {
  private readonly type: TypeInfo;
  private readonly depth: number;
  private readonly columns: number;
  private readonly curve: CurveArguments;

  constructor(weights: NDArray, bias?: NDArray, { activation, alpha = 1 }: DenseOptions = {}) {
    const type = checkFloats("dense: weights", weights);
    const working = workingType(type);
    const [depth, columns] = checkMatrix("dense", weights);
    super(() => ({
      panels: pack(alpha === 1 ? weights : multiply(packedAs(weights, working), alpha), working),
      bias: bias && vectorOf("dense: bias", checkType("dense: bias", bias, type), working, columns),
    }));
    this.type = type;
    this.depth = depth;
    this.columns = columns;
    this.curve = curveOf(activation);
  }

  /** `activation(x weights + bias)`, where `x` is `[..., depth]`. */
  run(x: NDArray): NDArray {
    const { type, depth, curve } = this;
    const shape = shapeOfRows("dense", checkType("dense: x", x, type), depth, this.columns);
    using input = packedAs(x, workingType(type));
    return computeFloats(type, shape, (y) =>
      // biome-ignore format: the counts, the arrays, the activation
      kernelsOf(layers).applyDense(
        y.type.code, x.size / depth, this.columns, depth,
        y.address, input.address, this.packedAddress, this.parts.bias?.address ?? 0, 0,
        curve[0], curve[1], curve[2],
      ),
    );
  }

  /** Of the weights as `packDense` wrote them. */
  get packedAddress(): number {
    return this.parts.panels.address;
  }
}
