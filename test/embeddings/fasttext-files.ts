// Writes tiny fastText models, for tests that must run without fastText.

const WORDS = ["</s>", "the", "king", "größe"];
const LABELS = ["__label__a", "__label__b", "__label__c"];
const [DIM, BUCKETS] = [3, 5];

const int32 = (...values) => Buffer.from(Int32Array.from(values).buffer);
const int64 = (...values) => Buffer.from(BigInt64Array.from(values, BigInt).buffer);
const floats = (length) => Buffer.from(Float32Array.from({ length }, (_, at) => Math.sin(at + 1)).buffer);
const codes = (length) => Buffer.from(Array.from({ length }, (_, at) => at * 37));

function matrix(rows, isQuantized) {
  if (!isQuantized) return [int64(rows, DIM), floats(rows * DIM)];
  const quantizer = (dim, ...parts) => [int32(dim, ...parts), floats(dim * 256)];
  return [
    Buffer.of(1),
    int64(rows, DIM),
    int32(2 * rows),
    codes(2 * rows),
    ...quantizer(DIM, 2, 2, 1),
    codes(rows),
    ...quantizer(1, 1, 1, 1),
  ];
}

/** By default a classifier with softmax. A quantized one is pruned too. */
export function fastTextFile({ version = 12, model = 3, loss = 3, isQuantized = false } = {}) {
  const labels = model === 3 ? LABELS : [];
  const ifVersioned = (...pieces) => (version ? pieces : []);
  const entries = [...WORDS, ...labels].flatMap((entry, at) => [
    Buffer.from(`${entry}\0`),
    int64(20 - at),
    Buffer.of(at >= WORDS.length),
  ]);
  return Buffer.concat([
    ...ifVersioned(int32(793712314, version)),
    int32(DIM, 5, 5, 1, 5, 2, loss, model, BUCKETS, 2, 4, 100, 0, 0),
    int32(WORDS.length + labels.length, WORDS.length, labels.length),
    int64(100),
    ...ifVersioned(int64(isQuantized ? 2 : -1)),
    ...entries,
    ...(isQuantized ? [int32(4, 0, 1, 1)] : []),
    ...ifVersioned(Buffer.of(isQuantized)),
    ...matrix(WORDS.length + (isQuantized ? 2 : BUCKETS), isQuantized),
    ...ifVersioned(Buffer.of(isQuantized)),
    ...matrix(labels.length || WORDS.length, isQuantized),
  ]);
}
