// Real vectors to search: PV-DBOW's for the entries of the benchmark's dictionary, trained once and kept.
import { existsSync, readFileSync } from "node:fs";
import { trainDocuments } from "../../../dist/node/embeddings.js";
import * as nd from "../../../dist/node/index.js";
import { cachePath } from "../measure.js";
import { corpusPath } from "../training/corpus.js";

/** A float32 matrix with a row for each entry, in an order that is random and always the same. */
export async function entryVectors(dim) {
  const path = cachePath(`entries-${dim}.npy`);
  if (!existsSync(path)) {
    const entries = readFileSync(corpusPath(), "utf8").trimEnd().split("\n");
    const model = await trainDocuments(
      entries.map((text, tag) => ({ tag, text })),
      { dim, minCount: 2, epochs: 20 },
    );
    const order = nd.defaultRng(1).permutation(entries.length);
    await nd.save(path, nd.take(model.documents.matrix, order, { axis: 0 }));
    model.dispose();
  }
  return nd.load(path);
}
