// Fourier transforms, and the windows and filters that go with them. ONNX has no complex numbers here: a last axis
// holds the real part, and perhaps the imaginary one.
import { checkFinite, checkInteger } from "../../checks.js";
import { partTypeOf, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, showShape } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, checkExactly, checkFloats, checkRank, workingType } from "../../nn/operands.js";
import { arange } from "../../ops/create/index.js";
import * as eager from "../../ops/elementwise/index.js";
import { fft, ifft, irfft, rfft } from "../../ops/fft/index.js";
import { spectrumTypeOf } from "../../ops/fft/transform.js";
import { expandDims, slidingWindowView } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { narrowTypeOf } from "../narrow.js";
import { narrowTo, reinterpret } from "../ops/casts.js";
import {
  type Inputs,
  type NodeContext,
  numberIn,
  type Operator,
  type Operators,
  operator,
  type Work,
} from "../ops/operator.js";
import { typeOfCode } from "../tensor.js";

const MAX_MEL_BINS = 2 ** 16;

/** A real or complex array in place of the last axis, in at least single precision. */
function signalIn(parts: NDArray): NDArray {
  const type = workingType(checkFloats("the signal", parts));
  const shape = checkRank("the signal", parts, 2, Infinity);
  if (shape.at(-1) === 1) return castTo(type, parts.slice("...", 0));
  if (shape.at(-1) === 2) return reinterpret(castTo(type, parts), spectrumTypeOf(type), shape.slice(0, -1));
  throw new NdError("shape", `the signal's last axis must have 1 or 2 elements, got shape ${showShape(shape)}`);
}

/** The inverse of `signalIn`. */
function partsOf(signal: NDArray, type: TypeInfo): NDArray {
  const isComplex = signal.type.kind === "complex";
  const parts = isComplex ? reinterpret(signal, partTypeOf(signal.type), [...signal.shape, 2]) : expandDims(signal, -1);
  return castTo(type, parts);
}

function lengthIn(name: string, given: NDArray, least = 1): number {
  return checkInteger(name, numberIn(name, given), least);
}

function fourierTransform({ attributes, opset }: NodeContext): Work["run"] {
  const [isInverse, isOneSided] = [attributes.flag("inverse"), attributes.flag("onesided")];
  const transform = isOneSided ? (isInverse ? irfft : rfft) : isInverse ? ifft : fft;
  const usualAxis = opset < 20 ? attributes.integer("axis", 1) : -2;
  return ([x, length, given]) =>
    scope(() => {
      const signal = signalIn(x);
      const axis = checkAxis("axis", given ? numberIn("axis", given) : usualAxis, x.ndim);
      if (axis === signal.ndim) throw new NdError("argument", "the last axis holds the parts, and is not transformed");
      return partsOf(transform(signal, { axis, n: length && lengthIn("dft_length", length) }), x.type);
    });
}

function shortTimeTransform({ attributes }: NodeContext): Work["run"] {
  const transform = attributes.flag("onesided", true) ? rfft : fft;
  return ([x, hop, window, length]) =>
    scope(() => {
      // PyTorch leaves out the last axis of a real signal.
      const signal = signalIn(checkRank("the signal", x, 2, 3).length === 2 ? expandDims(x, -1) : x);
      const width = length ? lengthIn("frame_length", length) : (window?.size ?? signal.shape[1]);
      if (width > signal.shape[1]) {
        throw new NdError("shape", `a frame of ${width} is longer than the signal, of shape ${showShape(x.shape)}`);
      }
      const frames = slidingWindowView(signal, width, { axis: 1, step: lengthIn("frame_step", hop) });
      const weighted = window ? eager.multiply(frames, checkExactly("the window", window, x.type, [width])) : frames;
      return partsOf(transform(weighted), x.type);
    });
}

/** For a `make` that gives float64. */
function withOutputType(attributes: Attributes, make: (inputs: Inputs) => NDArray): Work {
  const code = attributes.integer("output_datatype", 1);
  const [type, narrowType = null] = [typeOfCode(code), narrowTypeOf(code)];
  return {
    narrowType,
    run: (inputs) => scope(() => (narrowType ? narrowTo(narrowType, make(inputs)) : castTo(type, make(inputs)))),
  };
}

/** w[n] = Σ coefficients[k] cos(2π k n / period) */
function cosineWindow(...coefficients: number[]): Operator {
  return operator(17, 1, ({ attributes }) => {
    const isPeriodic = attributes.flag("periodic", true);
    return withOutputType(attributes, ([given]) => {
      const size = lengthIn("the size", given, 0);
      const angles = eager.multiply(arange(size, { dtype: "float64" }), (2 * Math.PI) / (isPeriodic ? size : size - 1));
      return coefficients
        .map((coefficient, k): NDArray => eager.multiply(eager.cos(eager.multiply(angles, k)), coefficient))
        .reduce((sum, term) => eager.add(sum, term));
    });
  });
}

/** Triangles that each rise from one bin to the next and fall to a third, spaced evenly in mels and rounded down. */
function melWeights([bands, dftLength, sampleRate, lowest, highest]: Inputs): NDArray {
  const count = checkInteger("num_mel_bins", numberIn("num_mel_bins", bands), 0, MAX_MEL_BINS);
  const [length, rate] = [lengthIn("dft_length", dftLength), lengthIn("sample_rate", sampleRate)];
  const [low, high] = [lowest, highest].map((edge) => checkFinite("an edge", numberIn("an edge", edge)));
  const [rows, binOf] = [Math.floor(length / 2) + 1, (hertz: number) => Math.floor(((length + 1) * hertz) / rate)];
  if (low < 0 || high < low || binOf(high) >= rows) {
    throw new NdError("argument", `the edges must rise from 0 to half the sample rate, got ${low} and ${high}`);
  }
  const [first, last] = [low, high].map((hertz) => 2595 * Math.log10(1 + hertz / 700));
  const mels = Float64Array.from({ length: count + 2 }, (_, at) => first + (at * (last - first)) / (count + 2));
  const corners = array(mels.map((mel) => binOf(700 * (10 ** (mel / 2595) - 1))));
  const [left, peak, right] = [0, 1, 2].map((start) => corners.slice(`${start}:${start + count}`));
  const bins = expandDims(arange(rows, { dtype: "float64" }), 1);
  const foot = eager.where(eager.less(bins, peak), left, right);
  const slope = eager.divide(eager.subtract(bins, foot), eager.subtract(peak, foot));
  const isInside = eager.logicalAnd(eager.greater(bins, left), eager.less(bins, right));
  return eager.where(eager.equal(bins, peak), 1, eager.where(isInside, slope, 0));
}

export function signalOperators(): Operators {
  return {
    BlackmanWindow: cosineWindow(0.42, -0.5, 0.08),
    DFT: operator(17, [1, 3], fourierTransform),
    HammingWindow: cosineWindow(25 / 46, -21 / 46),
    HannWindow: cosineWindow(0.5, -0.5),
    MelWeightMatrix: operator(17, 5, ({ attributes }) => withOutputType(attributes, melWeights)),
    STFT: operator(17, [2, 4], shortTimeTransform),
  };
}
