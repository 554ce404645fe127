import { loadVectors, WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";

/** A table as plain data. A string is the text of a file. */
export async function read(source, options) {
  using vectors = await loadVectors(typeof source === "string" ? Buffer.from(source) : source, options);
  return { keys: vectors.keys, rows: vectors.matrix.toArray(), report: vectors.report };
}

export function vectorsOf(keys, values, dim = values.length / keys.length) {
  const matrix = nd.array(Float32Array.from(values), { shape: [keys.length, dim] });
  return new WordVectors(new Map(keys.map((key, row) => [key, row])), matrix);
}
