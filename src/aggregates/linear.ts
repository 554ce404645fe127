// Axpy, Dot and Gemm.
import { GemmIndex, Aggregate as Kind, VectorIndex } from "../../assembly/abi/batch.js";
import { checkBoolean, checkFinite, checkNoMore, checkOptions } from "../checks.js";
import { NdError } from "../errors.js";
import { MAX_RANK, sameNumbers, showShape } from "../layout/layout.js";
import { isSameRegion, mayOverlap } from "../layout/overlap.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { Aggregate, type AggregateLimits, type Call, Operands } from "./aggregate.js";

/** What a `Dot` works on. */
export interface DotOptions {
  /** The first operand, which is only read. */
  x: NDArray;
  /** The second operand, which an `Axpy` updates. It has the shape of `x`, apart from axes of length one. */
  y: NDArray;
}

/** What an `Axpy` works on. */
export interface AxpyOptions extends DotOptions {
  /** What `x` is multiplied by. */
  alpha: number;
}

/** What a `Gemm` works on. */
export interface GemmOptions {
  /** The left matrix. */
  a: NDArray;
  /** The right matrix. */
  b: NDArray;
  /** The matrix that is written. */
  c: NDArray;
  /** Defaults to 1. */
  alpha?: number;
  /** Defaults to 0, which overwrites `c` whatever it holds. */
  beta?: number;
  /** Whether `a` is taken transposed. */
  transA?: boolean;
  /** Whether `b` is taken transposed. */
  transB?: boolean;
}

const VECTOR_LIMITS: AggregateLimits = {
  maxArguments: 2,
  maxShapes: 2 * MAX_RANK,
  maxIntArrays: 0,
  maxIntArraySize: 0,
  maxIndexArguments: VectorIndex.Count,
  maxRealArguments: 1,
};

const GEMM_LIMITS: AggregateLimits = {
  maxArguments: 3,
  maxShapes: 6,
  maxIntArrays: 0,
  maxIntArraySize: 0,
  maxIndexArguments: GemmIndex.Count,
  maxRealArguments: 2,
};

type Axis = [extent: number, strideBytes: number];

function axesOf({ layout, type }: NDArray): Axis[] {
  return layout.shape.map((extent, axis) => [extent, layout.strides[axis] * type.bytes]);
}

/** The axes of `x` and then of `y`, innermost first: a single one when both are packed alike. */
function pairedAxes(caller: string, x: NDArray, y: NDArray): Axis[] {
  const [xAxes, yAxes] = [x, y].map((array) => axesOf(array).filter(([extent]) => extent !== 1));
  const [xExtents, yExtents] = [xAxes, yAxes].map((axes) => axes.map(([extent]) => extent));
  if (!sameNumbers(xExtents, yExtents)) {
    throw new NdError("shape", `${caller}: x has shape ${showShape(x.shape)}, but y has ${showShape(y.shape)}`);
  }
  if (x.layout.isContiguous && y.layout.isPackedIn(x.order)) {
    const whole: Axis = [x.size, x.type.bytes];
    return [whole, whole];
  }
  const order = yAxes.map((_, axis) => axis).sort((a, b) => Math.abs(yAxes[a][1]) - Math.abs(yAxes[b][1]));
  return [xAxes, yAxes].flatMap((axes) => order.map((axis) => axes[axis]));
}

function vectorCall(kind: Kind, caller: string, options: DotOptions, reals: number[]): Call {
  const operands = new Operands(caller);
  const x = operands.take("x", options.x, "read");
  const y = operands.take("y", options.y, kind === Kind.Axpy ? "write" : "read");
  const axes = pairedAxes(caller, x, y);
  const indexes: number[] = [];
  indexes[VectorIndex.Rank] = axes.length / 2;
  indexes[VectorIndex.Overlaps] = Number(kind === Kind.Axpy && mayOverlap(x, y) && !isSameRegion(x, y));
  const { type } = operands;
  return {
    kind,
    type,
    limits: VECTOR_LIMITS,
    arrays: [x, y],
    axes: axes.flat(),
    intArrays: [],
    indexes,
    reals,
    work: x.size,
  };
}

/** `y += alpha * x`, on any views. If they overlap, it is as if all of `x` were read first. */
export class Axpy extends Aggregate {
  constructor(options: AxpyOptions, ...extra: []) {
    checkNoMore("Axpy", extra);
    const { alpha } = checkOptions("Axpy", options, ["alpha", "x", "y"]);
    super(vectorCall(Kind.Axpy, "Axpy", options, [checkFinite("Axpy: alpha", alpha)]));
  }
}

/** The sum of `x * y`, into `finalResult`. */
export class Dot extends Aggregate {
  constructor(options: DotOptions, ...extra: []) {
    checkNoMore("Dot", extra);
    super(vectorCall(Kind.Dot, "Dot", checkOptions("Dot", options, ["x", "y"]), []));
  }
}

function matrixAxes(name: string, matrix: NDArray, transposed: boolean): Axis[] {
  if (matrix.ndim !== 2) throw new NdError("shape", `Gemm: ${name} must have two axes, got ${showShape(matrix.shape)}`);
  return transposed ? axesOf(matrix).reverse() : axesOf(matrix);
}

function gemmCall(options: GemmOptions): Call {
  checkOptions("Gemm", options, ["a", "b", "c", "alpha", "beta", "transA", "transB"]);
  const { alpha = 1, beta = 0, transA = false, transB = false } = options;
  const operands = new Operands("Gemm");
  const a = operands.take("a", options.a, "read");
  const b = operands.take("b", options.b, "read");
  const c = operands.take("c", options.c, "write");
  const axes = [
    ...matrixAxes("a", a, checkBoolean("Gemm: transA", transA)),
    ...matrixAxes("b", b, checkBoolean("Gemm: transB", transB)),
    ...matrixAxes("c", c, false),
  ];
  const [m, k, bRows, n, cRows, cColumns] = axes.map(([extent]) => extent);
  if (k !== bRows || m !== cRows || n !== cColumns) {
    const factor = (matrix: NDArray, transposed: boolean): string =>
      showShape(matrix.shape) + (transposed ? " transposed" : "");
    const product = `a ${factor(a, transA)} times b ${factor(b, transB)}`;
    throw new NdError("shape", `Gemm: ${product} does not give c ${showShape(c.shape)}`);
  }
  const indexes: number[] = [];
  indexes[GemmIndex.OverlapsA] = Number(mayOverlap(a, c));
  indexes[GemmIndex.OverlapsB] = Number(mayOverlap(b, c));
  return {
    kind: Kind.Gemm,
    type: operands.type,
    limits: GEMM_LIMITS,
    arrays: [a, b, c],
    axes: axes.flat(),
    intArrays: [],
    indexes,
    reals: [checkFinite("Gemm: alpha", alpha), checkFinite("Gemm: beta", beta)],
    work: m * n * k,
  };
}

/** `c = alpha * a b + beta * c`, on any views. If `c` overlaps `a` or `b`, it is as if they were read first. */
export class Gemm extends Aggregate {
  constructor(options: GemmOptions, ...extra: []) {
    checkNoMore("Gemm", extra);
    super(gemmCall(options));
  }
}
