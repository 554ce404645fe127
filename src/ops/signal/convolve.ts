// Convolution and correlation of vectors, by direct sums.

import { signals } from "../../../build/modules/signals.js";
import { checkChoice, checkNoMore, checkOptions } from "../../checks.js";
import { partTypeOf, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { checkVector } from "../arguments.js";
import { complex, conj, imag, real } from "../complex/parts.js";
import { asType, complexComposite } from "../composite.js";
import { add, subtract } from "../elementwise/index.js";
import { promoteTypes } from "../promote.js";
import { withPacked } from "../shape/flatten.js";

const MODES = ["full", "same", "valid"] as const;

/** Options of `convolve` and `correlate`. */
export interface ConvolveOptions {
  /**
   * `"full"` gives every overlap of the vectors, `"same"` the middle ones, as many as the longer has elements, and
   * `"valid"` those where one lies wholly within the other.
   */
  mode?: "full" | "same" | "valid";
}

/** The kernel adds two lengths in a signed word. */
const LONGEST = 2 ** 29;

interface Lags {
  /** The place in the signal of the first result's first tap. It is negative if that tap lies before the signal. */
  readonly first: number;
  readonly count: number;
}

function workingType({ kind, bytes }: TypeInfo): TypeInfo {
  if (kind === "float") return bytes === 8 ? TYPES.float64 : TYPES.float32;
  return bytes === 8 ? TYPES.int64 : TYPES.int32;
}

// y[i] = Σ signal[first + i + j] taps[j]
const correlateOp: Op<Lags> = {
  name: "correlate",
  rule: ({ inputs: [signal, taps], params }) =>
    packed(workingType(promoteTypes(signal.type, taps.type)), [params.count]),
  kernel({ inputs: [signal, taps], outputs: [{ type, address }], params: { first, count } }) {
    const [length, tapCount] = [signal.layout.size, taps.layout.size];
    withPacked(signal, type, (signal) =>
      withPacked(taps, type, (taps) =>
        kernelsOf(signals).correlate(type.code, address, count, first, signal, length, taps, tapCount),
      ),
    );
  },
  // dsignal[p] = Σ g[p − first − j] taps[j], and dtaps[j] = Σ signal[first + j + i] g[i]
  gradient: ({ caller, inputs: [signal, taps], params: { first } }, [g]) => [
    () => apply(caller, correlateOp, [g, taps.slice("::-1")], { first: 1 - taps.size - first, count: signal.size }),
    () => apply(caller, correlateOp, [signal, g], { first, count: taps.size }),
  ],
};

/** `count` elements of the full convolution, after the first `skipped`. The shorter vector slides along the longer. */
function convolution(caller: string, a: NDArray, v: NDArray, skipped: number, count: number): NDArray {
  if (a.type.kind === "complex" || v.type.kind === "complex") {
    const type = promoteTypes(partTypeOf(a.type), partTypeOf(v.type));
    const [ofA, ofV] = [a, v].map((z) => (z.type.kind === "complex" ? [real(z), imag(z)] : [z]));
    const [[rr, ri], [ir, ii] = []] = ofA.map((x) =>
      ofV.map((y) => convolution(caller, asType(x, type), y, skipped, count)),
    );
    return ii ? complex(subtract(rr, ii), add(ri, ir)) : complex(rr, ri ?? ir);
  }
  const [signal, taps] = a.size >= v.size ? [a, v] : [v, a];
  const sums = apply(caller, correlateOp, [signal, taps.slice("::-1")], { first: skipped + 1 - taps.size, count });
  return asType(sums, promoteTypes(a.type, v.type));
}

function slidingProduct(
  caller: "convolve" | "correlate",
  a: ArrayData,
  v: ArrayData,
  options: ConvolveOptions,
): NDArray {
  const correlates = caller === "correlate";
  const { mode = correlates ? "valid" : "full" } = checkOptions(caller, options, ["mode"]);
  checkChoice(`${caller}: mode`, mode, MODES);
  return complexComposite(caller, { a, v }, (a, v) => {
    checkVector(`${caller}: a`, a.layout);
    checkVector(`${caller}: v`, v.layout);
    const [shorter, longer] = [Math.min(a.size, v.size), Math.max(a.size, v.size)];
    if (shorter === 0) throw new NdError("shape", `${caller}: ${a.size === 0 ? "a" : "v"} must not be empty`);
    if (longer > LONGEST)
      throw new NdError("limit", `${caller}: a vector may have at most ${LONGEST} elements, got ${longer}`);
    const other = correlates ? (v.type.kind === "complex" ? conj(v) : v).slice("::-1") : v;
    if (mode === "full") return convolution(caller, a, other, 0, longer + shorter - 1);
    if (mode === "valid") return convolution(caller, a, other, shorter - 1, longer - shorter + 1);
    // NumPy correlates with a longer `v` backwards, so an even length is centred the other way.
    return convolution(caller, a, other, (correlates && a.size < v.size ? shorter : shorter - 1) >> 1, longer);
  });
}

/** The convolution of two vectors, `Σ a[k − j] v[j]`. The mode is `"full"` by default. */
export function convolve<A extends ArrayData, V extends ArrayData>(
  a: A,
  v: V,
  options: ConvolveOptions = {},
  ...extra: []
): NDArray<CommonOf<A, V>> {
  checkNoMore("convolve", extra);
  return slidingProduct("convolve", a, v, options);
}

/** The cross-correlation of two vectors, `Σ a[k + j] conj(v[j])`. The mode is `"valid"` by default. */
export function correlate<A extends ArrayData, V extends ArrayData>(
  a: A,
  v: V,
  options: ConvolveOptions = {},
  ...extra: []
): NDArray<CommonOf<A, V>> {
  checkNoMore("correlate", extra);
  return slidingProduct("correlate", a, v, options);
}
