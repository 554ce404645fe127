// Indexes of vectors. One with lists comes from a file, since building one takes thousands of vectors.
import { array, decodeAll, encodeAll } from "../../../src/index.js";
import { VectorIndex } from "../../../src/search/index.js";
import { keysOf, released } from "../../search/support.js";

const FILE = released("index-lists-1.npz");
const DIM = 70;

/** A workload that calls `call(index, vectors)` on an index with lists, which it may change only if it succeeds. */
function onLists(call) {
  return async ({ keep, floats, side, watch }) => {
    const index = keep(await VectorIndex.load(FILE));
    const vectors = floats([side, DIM]);
    watch(() => index.encode());
    return () => call(index, vectors);
  };
}

export const SEARCH_WORKLOADS = {
  "an exact index from start to end": ({ floats, side }) => {
    const vectors = floats([side, side]);
    return async () => {
      using index = new VectorIndex({ dim: side, metric: "euclidean" });
      await index.add(keysOf(side), vectors);
      await index.add(keysOf(side, "more"), vectors);
      using loaded = await VectorIndex.load(index.encode());
      return loaded.searchMany(vectors, { k: 2, filter: (key) => key !== "0" });
    };
  },
  "load an index with lists": () => async () => {
    using index = await VectorIndex.load(FILE);
    return index.encode();
  },
  "search an index with lists": onLists((index, vectors) =>
    index.searchMany(vectors, { filter: (key) => key !== "0" }),
  ),
  "add to an index with lists": onLists((index, vectors) =>
    index.add(["new", ...keysOf(vectors.shape[0] - 1)], vectors),
  ),
  "read and remove from an index with lists": onLists((index) => {
    using vector = index.get("größe");
    return [index.search(vector, { effort: Infinity }), index.remove("größe")];
  }),
  "give an index new lists": async ({ keep, floats, side, watch }) => {
    using outgrown = decodeAll(FILE);
    const header = { version: 1, dim: DIM, metric: "cosine", tuning: { trainedSize: 1, added: 0, measuredAt: 0 } };
    using text = array(new TextEncoder().encode(JSON.stringify(header)));
    const index = keep(await VectorIndex.load(encodeAll(new Map(outgrown).set("ndwasm_index", text))));
    const vectors = floats([side, DIM]);
    watch(() => index.encode());
    return () => index.add(keysOf(side, "new"), vectors);
  },
};
