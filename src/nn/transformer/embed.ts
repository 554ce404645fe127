// The sum of each token's word, position and segment embeddings, with no array for any one of them.
import { transformer } from "../../../build/modules/transformer.js";
import { TYPES } from "../../dtype.js";
import { sameNumbers } from "../../layout/layout.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { checkIndices } from "../../ops/shape/indices.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { packedAs } from "../operands.js";

/** A table, and the row of it that each token has. */
type Lookup = readonly [table: NDArray, ids: NDArray];

const CALLER = "take";

const embedOp: Op = {
  name: "sumEmbeddings",
  rule: ({ inputs: [positions, , ids] }) => packed(positions.type, [...ids.layout.shape, positions.layout.shape[1]]),
  kernel({ inputs: [positions, words, wordIds, segments, segmentIds], outputs: [y] }) {
    const [batch, tokens, width] = y.layout.shape;
    // biome-ignore format: the result and the positions, each lookup
    kernelsOf(transformer).sumEmbeddings(
      batch, tokens, width, y.address, positions.address,
      words.address, words.layout.shape[0], wordIds.address,
      segments.address, segments.layout.shape[0], segmentIds.address,
    );
  },
};

/**
 * `positions` is `[tokens, width]`, and the words' ids are `[batch, tokens]`. It gives undefined unless the tables are
 * float32, the ids are int32 and nothing broadcasts. Call it inside a scope.
 */
export function sumEmbeddings(positions: NDArray, words: Lookup, segments: Lookup): NDArray | undefined {
  const fits = ([table, ids]: Lookup): boolean =>
    table.type === TYPES.float32 &&
    sameNumbers(table.shape.slice(1), positions.shape.slice(1)) &&
    ids.type === TYPES.int32 &&
    sameNumbers(ids.shape, words[1].shape);
  if (positions.type !== TYPES.float32 || !fits(words) || !fits(segments)) return undefined;
  for (const [table, ids] of [words, segments]) checkIndices(CALLER, ids, table.layout.shape, 0);
  const inputs = [positions, ...words, ...segments].map((input) => packedAs(input, input.type));
  return apply(CALLER, embedOp, inputs, undefined);
}
