// The zip of DL4J's `writeSequenceVectors`: the matrix as an ND4J stream, and its keys in JSON.

import { TYPES } from "../../dtype.js";
import { messageOf } from "../../errors.js";
import { utf8Text } from "../../io/bytes.js";
import { readArray } from "../../io/elements.js";
import { checkJsonSize } from "../../io/json.js";
import { MAX_CHARACTERS, overLimit } from "../../io/limits.js";
import { openNd4j } from "../../io/nd4j.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex, KEYS_PER_STEP } from "../../io/steps.js";
import { openMember, type Zip } from "../../io/zip/read.js";
import type { Member } from "../../io/zip/records.js";
import { type LoadedVectors, TableBuilder } from "./table.js";

/** The keys by row. Each item of the list is JSON again, inside a string. */
function* readVocabulary(zip: Zip, member: Member): Reading<string[]> {
  const cursor = yield* openMember(zip, member);
  cursor.format = "DL4J vocabulary";
  if (member.size > MAX_CHARACTERS) throw cursor.refused("limit", `takes ${overLimit(member.size, MAX_CHARACTERS)}`);
  const text = checkJsonSize(cursor.subject, utf8Text(yield* cursor.take(member.size, "the vocabulary")));
  const words = new Map<number, string>();
  let items: { VocabItem: unknown }[];
  try {
    items = JSON.parse(text).VocabList;
    // Only plain values are kept, so the items together cost no more than the largest.
    if (!Array.isArray(items)) throw new Error("there is no such list");
    yield* forEachIndex(items.length, (item) => {
      const { index, word } = Object(JSON.parse(checkJsonSize("an item", `${items[item].VocabItem}`)));
      if (typeof index === "number" && typeof word === "string") words.set(index, word);
    });
  } catch (error) {
    throw cursor.damaged(`expected JSON with a VocabList of VocabItems: ${messageOf(error)}`, 0);
  }
  return items.map((_, row) => {
    const word = words.get(row);
    if (word === undefined) throw cursor.damaged("expected a word", `index ${row}`);
    return word;
  });
}

export function* readSequenceVectors(
  zip: Zip,
  vocabulary: Member,
  vectors: Member,
  limit: number | undefined,
): Reading<LoadedVectors> {
  const keys = yield* readVocabulary(zip, vocabulary);
  const cursor = yield* openMember(zip, vectors);
  const entry = yield* openNd4j(cursor, vectors.name);
  const [count, dim, third] = entry.kind === "array" ? entry.stored.layout.shape : [];
  if (entry.kind !== "array" || count !== keys.length || !(dim > 0) || third !== undefined) {
    throw cursor.damaged(`expected a matrix with a row for each of the ${keys.length} words`, 0);
  }
  using stored = yield* readArray(entry.stored);
  const isReady = stored.type === TYPES.float32 && stored.layout.isPackedIn("c");
  using matrix = isReady ? stored.view(stored.layout) : stored.copyAs(TYPES.float32, "c");
  stored.dispose();
  using table = new TableBuilder(cursor, { format: "binary", dim, headerCount: null, mayBeDl4j: false }, { limit });
  for (let row = 0; row < count && !table.isFull; row++) {
    if (row % KEYS_PER_STEP === 0) yield* table.pause();
    table.room().set((matrix.elements as Float32Array).subarray(row * dim, (row + 1) * dim), table.next);
    table.add(keys[row]);
  }
  return yield* table.finish();
}
