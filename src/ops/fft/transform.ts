// The one op behind every Fourier transform: that of each line along an axis.
import { RealSide } from "../../../assembly/abi/fft.js";
import { fourier } from "../../../build/modules/fourier.js";
import { checkChoice } from "../../checks.js";
import { ALL_DTYPES, isInexact, partTypeOf, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { Layout } from "../../layout/layout.js";
import { stepOf, withoutAxis } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { arange } from "../create/ranges.js";
import { add, mod, multiply, sign } from "../elementwise/index.js";
import { embedOp } from "../shape/embed.js";
import { withTables } from "./tables.js";

/**
 * The scaling of a Fourier transform of `n` points. `"backward"` divides the inverse transform by `n`, `"forward"`
 * divides the forward one by `n`, and `"ortho"` divides both by √n.
 */
export type FftNorm = "backward" | "ortho" | "forward";

/** What sets one of NumPy's transforms apart. */
export interface TransformKind {
  readonly realSide: RealSide;
  /** Whether the exponent's sign is positive. */
  readonly isInverse: boolean;
}

export const FORWARD: TransformKind = { realSide: RealSide.Neither, isInverse: false };
export const INVERSE: TransformKind = { realSide: RealSide.Neither, isInverse: true };
export const FORWARD_FROM_REAL: TransformKind = { realSide: RealSide.Input, isInverse: false };
export const INVERSE_FROM_REAL: TransformKind = { realSide: RealSide.Input, isInverse: true };
export const FORWARD_TO_REAL: TransformKind = { realSide: RealSide.Output, isInverse: false };
export const INVERSE_TO_REAL: TransformKind = { realSide: RealSide.Output, isInverse: true };

interface Transform extends TransformKind {
  readonly axis: number;
  /** The signal's length, or by default what the axis implies. Lines are cut short or followed by zeros to fit. */
  readonly n: number | undefined;
  readonly norm: FftNorm;
}

/** One line of this length takes half of the largest memory, and the kernel counts in 32 bits. */
const MAX_LENGTH = 2 ** 28;

export function checkLimit(caller: string, length: number): void {
  if (length <= MAX_LENGTH) return;
  throw new NdError("limit", `${caller}: a transform has at most ${MAX_LENGTH} points, got ${length}`);
}

export function checkNorm(caller: string, norm: unknown): FftNorm {
  return checkChoice<FftNorm>(`${caller}: norm`, norm ?? "backward", ["backward", "ortho", "forward"]);
}

/** As in NumPy, integers of any width are transformed in double precision. */
export function spectrumTypeOf(type: TypeInfo): TypeInfo {
  return isInexact(type) && partTypeOf(type).bytes <= 4 ? TYPES.complex64 : TYPES.complex128;
}

export function signalLength({ shape }: Layout, { realSide, axis, n }: Omit<Transform, "norm">): number {
  return n ?? (realSide === RealSide.Output ? 2 * (shape[axis] - 1) : shape[axis]);
}

/** The terms of a real signal's spectrum from which the others follow. */
function halfOf(length: number): number {
  return Math.floor(length / 2) + 1;
}

function scaleOf(length: number, { isInverse, norm }: Transform): number {
  if (norm === "ortho") return 1 / Math.sqrt(length);
  return (norm === "backward") === isInverse ? 1 / length : 1;
}

/** `g`, cut short or followed by zeros along `axis`, to the shape of `a`. */
function fittedTo(caller: string, a: NDArray, g: NDArray, axis: number): NDArray {
  const length = Math.min(a.shape[axis], g.shape[axis]);
  const rule = ({ shape, strides }: Layout) => new Layout(shape.with(axis, length), strides, "c");
  if (length === a.shape[axis]) return g.viewBy(rule);
  return apply(caller, embedOp, [g], { whole: packed(g.type, a.shape), rule });
}

/** How often each term of half a spectrum is in the whole: once if it is its own mirror image, and otherwise twice. */
function multiplicities(length: number, { type, ndim }: NDArray, axis: number): NDArray {
  const doubled = arange(0, 2 * halfOf(length), 2, { dtype: "int32" });
  const counts = add(sign(mod(doubled, length)), 1).astype(partTypeOf(type).name);
  return counts.reshape([-1, ...new Array<number>(ndim - 1 - axis).fill(1)]);
}

const transformOp: Op<Transform> = {
  name: "fft",
  dtypes: ALL_DTYPES,
  writer: "strided",
  rule({ caller, inputs: [{ type, layout }], params }) {
    const { realSide, axis } = params;
    if (realSide === RealSide.Input && type.kind === "complex") {
      throw new NdError(
        "dtype",
        `${caller}: expected a real signal, got ${type.name}; fft and ifft take a complex one`,
      );
    }
    const length = signalLength(layout, params);
    if (length < 1) {
      throw new NdError(
        "shape",
        `${caller}: axis ${axis}, of length ${layout.shape[axis]}, gives no points to transform`,
      );
    }
    checkLimit(caller, length);
    const spectrum = spectrumTypeOf(type);
    const shape = layout.shape.with(axis, realSide === RealSide.Input ? halfOf(length) : length);
    return packed(realSide === RealSide.Output ? partTypeOf(spectrum) : spectrum, shape);
  },
  kernel({ inputs: [from], outputs: [to], params }) {
    const { axis, isInverse } = params;
    const length = signalLength(from.layout, params);
    const precision = partTypeOf(to.type);
    const isFromComplex = from.type.kind === "complex";
    // The whole spectrum of a real signal is worked out as its half, and mirrored.
    const realSide = params.realSide === RealSide.Neither && !isFromComplex ? RealSide.Input : params.realSide;
    withTables(length, realSide !== RealSide.Neither, precision, (tables) =>
      kernelsOf(fourier).transformLines(
        engine().plan([withoutAxis(to, axis), withoutAxis(from, axis)]),
        tables,
        length,
        realSide,
        isInverse,
        scaleOf(length, params),
        precision.code,
        to.layout.shape[axis],
        stepOf(to, axis),
        partTypeOf(from.type).code,
        isFromComplex,
        Math.min(from.layout.shape[axis], length),
        stepOf(from, axis),
      ),
    );
  },
  // y = F x with F symmetric, so x̄ = F ȳ. For a real result y = Re(F (m x)), with multiplicities m, so x̄ = m F ȳ.
  gradient: ({ caller, inputs: [a], params }, [g]) => [
    () => {
      const { axis } = params;
      const n = signalLength(a.layout, params);
      const isToReal = params.realSide === RealSide.Output;
      const back = apply(caller, transformOp, [g], {
        ...params,
        n,
        realSide: isToReal ? RealSide.Input : RealSide.Neither,
      });
      return fittedTo(caller, a, isToReal ? multiply(back, multiplicities(n, back, axis)) : back, axis);
    },
  ],
};

/** The transform of checked arguments. */
export function transformAlong(
  caller: string,
  { realSide, isInverse }: TransformKind,
  a: NDArray,
  axis: number,
  n: number | undefined,
  norm: FftNorm,
  out?: unknown,
): NDArray {
  return apply(caller, transformOp, [a], { realSide, isInverse, axis, n, norm }, out);
}
