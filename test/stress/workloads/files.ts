// Every reader and writer.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { encodeVectors, loadVectors, WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { inPieces } from "../../embeddings/corpora.js";
import { entriesOf } from "./aggregates.js";

const namedOf = ({ matrix }) => ({ a: matrix(), b: matrix(), c: matrix() });

function vectorsOf({ floats, side, keep }) {
  const keys = Array.from({ length: 10 * side }, (_, row) => `key${row}`);
  return keep(WordVectors.from(keys, floats([keys.length, side])));
}

/** A stream has no known size, so its reader must grow as it goes. */
const streamOf = (bytes) => inPieces(bytes, Math.ceil(bytes.length / 7));

function reading(bytesOf, read) {
  return (given) => {
    const bytes = bytesOf(given);
    return () => read(bytes);
  };
}

const single = (options) => (given) => nd.encode(given.matrix(), options);
const several = (options) => (given) => nd.encodeAll(namedOf(given), options);
const vectorFile = (format) => (given) => encodeVectors(vectorsOf(given), { format });
const withoutHeader = (bytes) => bytes.subarray(bytes.indexOf(10) + 1);

/** A column for each way that numbers reach an array, and one of text. */
function tableFile({ side }) {
  const rows = Array.from(
    { length: side * side },
    (_, row) => `${row / 4},${2n ** 60n + BigInt(row)},${row % 7},w${row}`,
  );
  return Buffer.from(["float,id,half,word", ...rows].join("\n"));
}

function stashOf(given, name) {
  const stash = given.keep(nd.stash(name));
  for (const key of ["shared", 7, ...Array.from({ length: 5 }, (_, index) => name + index)])
    stash.put(key, given.matrix());
  return stash;
}

/** A failed save must leave the earlier file. */
function saving(name, contentsOf = namedOf) {
  return async (given) => {
    const path = given.path(name);
    await nd.save(path, { earlier: given.floats([2]) });
    given.watch(() => readFileSync(path));
    const named = contentsOf(given);
    return () => nd.save(path, named);
  };
}

export const FILE_WORKLOADS = {
  "decode .npy": reading(single(), nd.decode),
  "decode ND4J": reading(single({ format: "nd4j" }), nd.decode),
  "load a gzipped stream": reading(single(), (bytes) => nd.load(streamOf(gzipSync(bytes)))),
  "decodeAll .npz": reading(several({ compress: true }), nd.decodeAll),
  "decodeAll safetensors": reading(several({ format: "safetensors" }), nd.decodeAll),
  "loadAll a stream": reading(several(), (bytes) => nd.loadAll(streamOf(bytes))),
  "fromProxy of JSON": reading(({ matrix }) => JSON.parse(JSON.stringify(matrix())), nd.fromProxy),
  "binary vectors": reading(vectorFile("binary"), loadVectors),
  "text vectors from a stream": reading(vectorFile("text"), (bytes) => loadVectors(streamOf(withoutHeader(bytes)))),
  loadCsv: reading(tableFile, (bytes) => nd.loadCsv(streamOf(bytes), { dtype: { half: "float16" } })),
  "encode and toProxy": (given) => {
    const a = given.matrix();
    return () => [nd.encode(a), nd.encode(a, { format: "nd4j" }), nd.toProxy(a)];
  },
  "save .npz": saving("saved.npz"),
  "save safetensors": saving("saved.safetensors"),
  "save .csv": saving("saved.csv", ({ matrix, keep }) => ({
    a: keep(matrix().slice(":", 0)),
    b: keep(matrix().slice(":", 1)),
  })),
  encodeStash: (given) => {
    const stash = stashOf(given, "saved");
    return () => nd.encodeStash(stash).length;
  },
  decodeStash: (given) => {
    const bytes = nd.encodeStash(stashOf(given, "saved"));
    const stash = stashOf(given, "restored");
    given.watch(() => entriesOf(stash));
    return () => void nd.decodeStash(bytes, stash);
  },
  "loadStash of entries with ages": (given) => {
    const saved = stashOf(given, "saved");
    saved.put("brief", given.matrix(), { ttlMs: 3_600_000 });
    const bytes = nd.encodeStash(saved);
    const stash = given.keep(nd.stash("restored", { maxEntries: 9 }));
    given.watch(() => entriesOf(stash));
    return async () => void (await nd.loadStash(streamOf(bytes), stash));
  },
  similarMany: (given) => {
    const vectors = vectorsOf(given);
    const queries = ["key1", { positive: ["key2", given.floats([given.side])], negative: ["key3"] }];
    return () => [vectors.similarMany(queries, { filter: (key) => key < "key5" }), vectors.similarity("key1", "key2")];
  },
  "the mean of a text": (given) => {
    const vectors = vectorsOf(given);
    return () => vectors.mean("key1 key2");
  },
};
