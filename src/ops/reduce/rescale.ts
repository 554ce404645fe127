// Norms, means and variances whose squares or sums leave the range of a float, although the result does not.
import { Finish, Fold } from "../../../assembly/abi/reduce.js";
import { Abs, Divide, IsFinite, Less, Multiply, Sqrt, Square, Subtract, Where } from "../../../build/formulas.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import type { LoopBuilder, Term } from "../../ndarray/op.js";
import { copyRegion, exportRegion, withTemporary } from "../../ndarray/transfer.js";
import { engine } from "../../runtime/runtime.js";
import { type AxisSet, type Pass, reducedShape, runPass, withFolded } from "./fold.js";
import { writeFormula } from "./formula.js";

/** Numbers within this factor of one can be squared and summed, and so can their last digits. */
const SAFE_FLOAT32 = 2 ** 32;
const SAFE_FLOAT64 = 2 ** 300;

function isAllWithin(floats: Region, least: number): boolean {
  const { type, address, layout } = floats;
  const isReadable = layout.isContiguous && type !== TYPES.float16;
  const values = (isReadable ? engine().elements(type, address, layout.size) : exportRegion(floats)) as Float64Array;
  for (let index = 0; index < values.length; index++) {
    if (!(values[index] >= least && values[index] < Infinity)) return false;
  }
  return true;
}

/** For each result, the greatest magnitude among its elements that are not NaN. */
function peaksOf(source: Region, reduced: AxisSet, { fold, type }: Pass): Float64Array {
  const folded = (fold: Fold): Float64Array =>
    withFolded(TYPES.float64, source, reduced, { fold, type }, exportRegion) as Float64Array;
  if (fold !== Fold.NanSum) return folded(Fold.MaxAbs);
  const least = folded(Fold.NanMin);
  return folded(Fold.NanMax).map((greatest, index) => Math.max(-least[index], greatest));
}

function scaleFor(peak: number): number {
  return peak > SAFE_FLOAT64 ? SAFE_FLOAT64 ** -2 : peak < 1 / SAFE_FLOAT64 ? SAFE_FLOAT64 ** 2 : 1;
}

/** The pass in float64, over elements multiplied by their result's `scale`. */
function runScaled(destination: Region, source: Region, reduced: AxisSet, pass: Pass, scale: Region): void {
  const type = TYPES.float64;
  withTemporary(type, packedLayout(source.layout.shape, source.layout.order), (scaled) => {
    writeFormula(scaled, Multiply, type, source, scale);
    withFolded(type, scaled, reduced, { ...pass, type }, (results) => {
      writeFormula(results, Divide, type, results, scale);
      // A variance is in the square of the elements' unit.
      const isVariance = pass.fold === Fold.SumSquares && pass.finish === Finish.Divide;
      if (isVariance) writeFormula(results, Divide, type, results, scale);
      copyRegion("reduce", destination, { ...results, layout: packedLayout(destination.layout.shape) });
    });
  });
}

/**
 * @internal `runPass` for a mean or a sum of squares. If a result may have overflowed or vanished on the way, and the
 * elements bear that out, all are worked out again in float64, from elements scaled by a power of two.
 */
export function runInRange(destination: Region, source: Region, reduced: AxisSet, pass: Pass): void {
  runPass(destination, source, reduced, pass);
  const safe = pass.type === TYPES.float32 ? SAFE_FLOAT32 : SAFE_FLOAT64;
  if (isAllWithin(destination, pass.fold === Fold.SumSquares ? 1 / safe : -Number.MAX_VALUE)) return;
  const peaks = peaksOf(source, reduced, pass);
  if (!peaks.some((peak) => peak > safe || (peak > 0 && peak < 1 / safe))) return;
  withTemporary(TYPES.float64, packedLayout(reducedShape(source.layout.shape, reduced, true)), (scale) => {
    (engine().elements(scale.type, scale.address, peaks.length) as Float64Array).set(peaks.map(scaleFor));
    runScaled(destination, source, reduced, pass, scale);
  });
}

/** @internal The mean in a generated loop. A second sum, of terms too small to overflow, stands in if the first does. */
export function meanInRange(loop: LoopBuilder, type: TypeInfo, x: Term, count: number): Term {
  const quotient = (terms: Term, divisor: number): Term =>
    loop.formula(Divide, type, loop.fold("sum", type, terms), loop.constant(divisor, type));
  const shrink = 2 ** -Math.ceil(Math.log2(2 * count));
  const plain = quotient(x, count);
  const shrunk = quotient(loop.formula(Multiply, type, x, loop.constant(shrink, type)), count * shrink);
  return loop.formula(Where, type, plain, shrunk, loop.formula(IsFinite, TYPES.bool, plain));
}

/** The power of two that brings the greatest magnitude of `x` to where 2³¹ squares fit, and so do their last digits. */
function scaleInLoop(loop: LoopBuilder, type: TypeInfo, x: Term): Term {
  const exponents = type === TYPES.float32 ? [46, -82, -32, 78, 0] : [300, -600, -300, 600, 0];
  const [high, down, low, up, one] = exponents.map((exponent) => loop.constant(2 ** exponent, type));
  const peak = loop.fold("max", type, loop.formula(Abs, type, x));
  const raised = loop.formula(Where, type, up, one, loop.formula(Less, TYPES.bool, peak, low));
  return loop.formula(Where, type, down, raised, loop.formula(Less, TYPES.bool, high, peak));
}

/** @internal The pass of a variance or a standard deviation in a generated loop. The result is float64. */
export function dispersionInRange(loop: LoopBuilder, { type, finish, divisor = 1 }: Pass, count: number): Term {
  const x = loop.input(0, type);
  const scale = scaleInLoop(loop, type, x);
  const scaled = [x, meanInRange(loop, type, x, count)].map((each) => loop.formula(Multiply, type, each, scale));
  const squares = loop.formula(Square, type, loop.formula(Subtract, type, ...scaled));
  const wide = TYPES.float64;
  const over = (a: Term, b: Term): Term => loop.formula(Divide, wide, loop.cast(a, wide), loop.cast(b, wide));
  const variance = over(loop.fold("sum", type, squares), loop.constant(divisor, wide));
  return over(finish === Finish.Divide ? over(variance, scale) : loop.formula(Sqrt, wide, variance), scale);
}
