// Every kind of save that the library has.

/**
 * For each file's name, a function that saves to a path. What it saves depends on `seed`, and has over 4 kB. `nd` has
 * `embeddings` and `search`. This also travels to other processes as text, so it uses nothing from around it.
 */
export async function savesOf(nd, seed) {
  const { saveVectors, train, WordVectors } = nd.embeddings;
  const { VectorIndex } = nd.search;
  const matrix = nd.defaultRng(seed).uniform([300, 70], { dtype: "float32" });
  const keys = Array.from({ length: 300 }, (_, row) => `key${seed}_${row}`);
  const named = { matrix, keys };
  const stash = nd.stash(`saved ${seed}`);
  for (const key of ["one", "two"]) stash.put(key, matrix);
  const vectors = WordVectors.from(keys, matrix);
  const settings = { dim: 8, epochs: 1, minCount: 1, deterministic: true };
  const model = await train([keys], { ...settings, subwords: { buckets: 100 }, phrases: true });
  const exact = new VectorIndex({ dim: 70 });
  await exact.add(keys, matrix);
  const lists = await VectorIndex.load("test/io/released/index-lists-1.npz");
  await lists.add(keys, matrix);
  const column = matrix.slice(":", 0);
  return {
    "array.npy": (path) => nd.save(path, matrix),
    "array.bin": (path) => nd.save(path, matrix),
    "array.csv": (path) => nd.save(path, matrix),
    "strings.npy": (path) => nd.save(path, keys),
    "named.npz": (path) => nd.save(path, named),
    "compressed.npz": (path) => nd.save(path, named, { compress: true }),
    "named.safetensors": (path) => nd.save(path, { matrix }),
    "table.csv": (path) => nd.save(path, { keys, column }),
    "stash.npz": (path) => nd.saveStash(path, stash),
    "vectors.bin": (path) => saveVectors(path, vectors),
    "vectors.vec": (path) => saveVectors(path, vectors),
    "vectors.npz": (path) => saveVectors(path, vectors),
    "model.npz": (path) => model.save(path),
    "checkpoint.npz": async (checkpoint) => (await train([keys], { ...settings, checkpoint })).dispose(),
    "exact-index.npz": (path) => exact.save(path),
    "index-with-lists.npz": (path) => lists.save(path),
  };
}
