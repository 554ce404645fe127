// RotaryEmbedding, as ONNX defines it and as ONNX Runtime does.

import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkRank } from "../../nn/operands.js";
import { partAlong, splitHeads } from "../../nn/transformer/heads.js";
import { type Angles, rotate } from "../../nn/transformer/rotary.js";
import { arange } from "../../ops/create/index.js";
import { add } from "../../ops/elementwise/index.js";
import { take } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { type NodeContext, type Operators, operator, type Work } from "../ops/operator.js";
import { refuseFlags } from "./nodes.js";

function lookUp(tables: Angles, rowsOf: (table: NDArray, positions: number) => NDArray): Angles {
  const [cosines, sines] = tables.map((table) => rowsOf(table, checkRank("a table of angles", table, 2)[0]));
  return [cosines, sines];
}

/** From tables with a row for each position. */
export function anglesAt(tables: Angles, positions: NDArray): Angles {
  return lookUp(tables, (table) => take(table, positions, { axis: 0 }));
}

/** The same for `count` positions from `first` on, as views. */
export function anglesFrom(tables: Angles, first: number, count: number): Angles {
  return lookUp(tables, (table, positions) => {
    if (first + count <= positions) return partAlong(table, 0, first, count);
    throw new NdError("index", `position ${first + count - 1} is past the ${positions} that the model has angles for`);
  });
}

/** The same for `count` positions from each of `firsts` on. */
export function anglesFromEach(tables: Angles, firsts: NDArray, count: number): Angles {
  return anglesAt(tables, add(firsts.reshape([firsts.size, 1]), arange(count, { dtype: firsts.dtype })));
}

/** `x` is heads, or `[batch, tokens, heads × size]`. Without `num_heads`, a head is as long as the angles can turn. */
function rotationOf(attributes: Attributes): (x: NDArray, angles: Angles) => NDArray {
  const isInterleaved = attributes.flag("interleaved");
  const count = attributes.integer("num_heads", 0);
  const dimension = attributes.integer("rotary_embedding_dim", 0);
  return (x, [cosines, sines]) => {
    const width = cosines.shape.at(-1) ?? 0;
    const heads = x.ndim === 4 ? x : splitHeads("the input", x, count || Math.floor(x.shape[2] / (2 * width)));
    const pairs = (dimension || heads.shape[3]) / 2;
    if (!Number.isInteger(pairs) || pairs < 1 || pairs > width || sines.shape.at(-1) !== width) {
      const shapes = `${showShape(cosines.shape)} and ${showShape(sines.shape)}`;
      throw new NdError("shape", `cosines and sines of shapes ${shapes} cannot turn ${2 * pairs} elements`);
    }
    const used = (table: NDArray): NDArray => partAlong(table, table.ndim - 1, 0, pairs);
    const y = rotate(heads, [used(cosines), used(sines)], isInterleaved);
    return x.ndim === 4 ? y : y.transpose(0, 2, 1, 3).reshape(x.shape);
  };
}

function standardRotary({ attributes }: NodeContext): Work["run"] {
  const turn = rotationOf(attributes);
  return ([x, cosines, sines, positions]) =>
    scope(() => turn(x, positions ? anglesAt([cosines, sines], positions) : [cosines, sines]));
}

function runtimeRotary({ attributes }: NodeContext): Work["run"] {
  // ONNX Runtime reads the scale and never applies it.
  attributes.ignore("scale");
  refuseFlags(attributes, "is_packed_batching");
  const turn = rotationOf(attributes);
  return ([x, positions, cosines, sines]) =>
    scope(() => {
      // One number is the position of the first token.
      if (positions.size !== 1) return turn(x, anglesAt([cosines, sines], positions));
      return turn(x, anglesFromEach([cosines, sines], positions, x.shape.at(-2) ?? 0));
    });
}

export function rotaryOperators(): Operators {
  return {
    RotaryEmbedding: operator(23, [3, 4], standardRotary),
    "com.microsoft.RotaryEmbedding": operator(1, 4, runtimeRotary),
  };
}
