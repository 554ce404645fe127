// The code for one chunk of a nest: the loops over its long axes, around the code for a step.
import { Builder, CHUNK } from "./builder.js";
import { AxisWord } from "./context.js";
import type { Evaluator, Place } from "./evaluate.js";
import { isKept } from "./problem.js";
import { type Nest, VECTOR_AXIS } from "./schedule.js";
import { type Code, i32, type Local, select, ValueType } from "./wasm.js";

export interface Range {
  readonly start: Code;
  readonly end: Code;
}

/** The lesser of `start + length` and `end`, with no overflow. */
export function clamp(code: Builder, start: Code, length: Code, end: Code): Local {
  return code.value(ValueType.I32, select(i32.add(start, length), end, i32.lt_u(length, i32.sub(end, start))));
}

/** Cuts a range into the part for each size of step, which are falling powers of two. */
export function sweepsOf(code: Builder, { start, end }: Range, steps: readonly number[]): (Range & { step: number })[] {
  const ends = steps.map((step) =>
    code.value(ValueType.I32, i32.add(start, i32.and(i32.sub(end, start), i32.const(-step)))),
  );
  return steps.map((step, index) => ({ start: ends[index - 1] ?? start, end: ends[index], step }));
}

/** The place inside a loop that is opened at `place`. */
export function enter(place: Place, axis: number, index: Local, step: number): Place {
  return {
    indices: [...place.indices, { axis, index }],
    step: axis === VECTOR_AXIS ? step : place.step,
    known: new Map(place.known),
  };
}

/** The part of each axis that this chunk takes. A chunk's index has a digit for each, the innermost lowest. */
function rangesOf(evaluator: Evaluator, axes: readonly number[]): Range[] {
  const { code, context } = evaluator;
  let digits: Code = CHUNK;
  return axes.map((axis, level) => {
    const extent = evaluator.word(context.offsetOf(axis, AxisWord.Extent));
    const piece = evaluator.word(context.offsetOf(axis, AxisWord.Piece));
    const pieces = i32.add(i32.div_u(i32.sub(extent, i32.const(1)), piece), i32.const(1));
    const start = code.value(
      ValueType.I32,
      i32.mul(level < axes.length - 1 ? i32.rem_u(digits, pieces) : digits, piece),
    );
    digits = i32.div_u(digits, pieces);
    return { start, end: clamp(code, start, piece, extent) };
  });
}

/** The bytes of a module whose `chunk(context, index)` runs one chunk. */
export function generate(nest: Nest, EvaluatorClass: typeof Evaluator): Uint8Array {
  const code = new Builder();
  const evaluator = new EvaluatorClass(code, nest);
  const cut = nest.axes.flatMap((axis, index) => (isKept(axis) ? index : []));
  const ranges = rangesOf(evaluator, cut);
  const descend = (level: number, place: Place): void => {
    if (level < 0) {
      evaluator.writeRow(place);
      return;
    }
    for (const { start, end, step } of sweepsOf(code, ranges[level], cut[level] === VECTOR_AXIS ? nest.steps : [1])) {
      code.loop(start, end, step, [], (index) => {
        descend(level - 1, enter(place, cut[level], index, step));
        return [];
      });
    }
  };
  descend(cut.length - 1, { indices: [], step: 1, known: new Map() });
  return code.finish();
}
