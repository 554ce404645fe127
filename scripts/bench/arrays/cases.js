// What the arrays suite times. A case is an operation, the shapes of its inputs, and perhaps an axis.

const SQUARE = [1000, 1000];

// biome-ignore format: a table
const TABLE = [
  ["product square 64",         "matmul",     [[64, 64], [64, 64]]],
  ["product square 256",        "matmul",     [[256, 256], [256, 256]]],
  ["product square 512",        "matmul",     [[512, 512], [512, 512]]],
  ["product odd 509",           "matmul",     [[509, 509], [509, 509]]],
  ["product odd 131x77x203",    "matmul",     [[131, 77], [77, 203]]],
  ["product thin 4 rows",       "matmul",     [[4, 1024], [1024, 1024]]],
  ["product thin 8 columns",    "matmul",     [[4096, 256], [256, 8]]],
  ["product thin depth 8",      "matmul",     [[1024, 8], [8, 1024]]],
  ["product batched 32 of 64",  "matmul",     [[32, 64, 64], [32, 64, 64]]],
  ["product batched 4096 of 4", "matmul",     [[4096, 4, 4], [4096, 4, 4]]],
  ["product matrix-vector",     "matmul",     [SQUARE, [1000, 1]]],
  ["product vector-matrix",     "matmul",     [[1, 1000], SQUARE]],
  ["elementwise add 10k",       "add",        [[10_000], [10_000]]],
  ["elementwise add 1M",        "add",        [SQUARE, SQUARE]],
  ["elementwise multiply 100k", "multiply",   [[100_000], [100_000]]],
  ["broadcast add row",         "add",        [SQUARE, [1000]]],
  ["broadcast multiply column", "multiply",   [SQUARE, [1000, 1]]],
  ["broadcast add outer",       "add",        [[1000, 1], [1, 1000]]],
  ["maths exp 1M",              "exp",        [SQUARE]],
  ["maths tanh 1M",             "tanh",       [SQUARE]],
  ["reduce sum whole",          "sum",        [SQUARE]],
  ["reduce max whole",          "max",        [SQUARE]],
  ["reduce sum axis 0",         "sum",        [SQUARE], 0],
  ["reduce sum axis 1",         "sum",        [SQUARE], 1],
  ["reduce max axis 0",         "max",        [SQUARE], 0],
  ["reduce argmax axis 1",      "argmax",     [SQUARE], 1],
  ["copy transposed 1024",      "transposed", [[1024, 1024]]],
  ["copy transposed 1001x777",  "transposed", [[1001, 777]]],
  ["order sort 100k",           "sort",       [[100_000]]],
  ["order sort rows of 100",    "sort",       [[1000, 100]]],
  ["tiny add 16",               "add",        [[16], [16]]],
  ["tiny sum 16",               "sum",        [[16]]],
  ["tiny product 4x4",          "matmul",     [[4, 4], [4, 4]]],
];

export function inBothFloatTypes([name, op, shapes, axis]) {
  return ["float32", "float64"].map((dtype) => ({ name: `${name} ${dtype}`, op, shapes, axis, dtype }));
}

export const CASES = TABLE.flatMap(inBothFloatTypes);

/** Seeded values in [-1, 1). A case's inputs are consecutive runs of them, from the start. */
export const VALUES = new Float64Array(1 << 21);
for (let index = 0, state = 1; index < VALUES.length; index++) {
  state = (state * 48271) % 2147483647;
  VALUES[index] = state / 2 ** 30 - 1;
}

export function inputsOf({ op, shapes, dtype }) {
  let end = 0;
  return shapes.map((shape) => {
    const start = end;
    end += shape.reduce((size, extent) => size * extent);
    const drawn = VALUES.slice(start, end);
    const values = op === "log" ? drawn.map(Math.abs) : drawn;
    return { shape, values: dtype === "float32" ? new Float32Array(values) : values };
  });
}
