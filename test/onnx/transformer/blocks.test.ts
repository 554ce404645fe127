import { describe, expect, test } from "vitest";
import { effort, SEED } from "../../support/effort.js";
import { ndError, seeded, useThreads } from "../../support/helpers.js";
import { constant, drawing, expectAsPeer, expectHalvesAgree, expectOutputs, input, run } from "./nodes.js";

const random = seeded(SEED);
const draw = drawing(random);
const pick = (...choices) => choices[Math.floor(random() * choices.length)];

function product({ rows = 3, K = 96, N = 21, bits = 4, size = 32, zeros, hasBias, level = 0 }) {
  const blocks = Math.ceil(K / size);
  const zeroPoints = {
    packed: () => draw([N, Math.ceil((blocks * bits) / 8)], 0, 256, "uint8"),
    floats: () => draw([N, blocks], 0, 2 ** bits),
  };
  const weights = [draw([N, blocks, (size * bits) / 8], 0, 256, "uint8"), draw([N, blocks]), zeroPoints[zeros]?.()];
  return {
    op: "com.microsoft.MatMulNBits",
    attributes: { K, N, bits, block_size: size, accuracy_level: level },
    inputs: [draw([1, rows, K]), ...weights.map(constant), undefined, hasBias ? constant(draw([N])) : undefined],
  };
}

/** In float64, from rows that are rounded to bytes at level 4. */
function expectedProduct({ attributes: { K, N, bits, block_size: size, accuracy_level: level }, inputs }) {
  const [x, weights, scales, zeros, , bias] = inputs;
  const blocks = Math.ceil(K / size);
  const field = ({ data }, row, index) =>
    (data[(row * data.length) / N + ((index * bits) >> 3)] >> ((index * bits) % 8)) & (2 ** bits - 1);
  const zeroOf = (column, block) =>
    !zeros
      ? 2 ** (bits - 1)
      : zeros.dtype === "uint8"
        ? field(zeros, column, block)
        : zeros.data[column * blocks + block];
  const step = size % 32 ? 16 : 32;
  const terms = Array.from(x.data, (term, at) => {
    if (level !== 4) return term;
    const start = at - ((at % K) % step);
    const greatest = Math.max(...x.data.subarray(start, Math.min(start + step, at - (at % K) + K)).map(Math.abs));
    const scaled = Math.fround(Math.fround(term / greatest) * 127);
    return ((Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled)) * greatest) / 127;
  });
  const data = Float64Array.from({ length: x.shape[1] * N }, (_, at) => {
    const [row, column] = [Math.floor(at / N), at % N];
    let sum = bias?.data[column] ?? 0;
    for (let k = 0; k < K; k++) {
      const block = Math.floor(k / size);
      const weight = (field(weights, column, k) - zeroOf(column, block)) * scales.data[column * blocks + block];
      sum += terms[row * K + k] * weight;
    }
    return sum;
  });
  return { y: { shape: [1, x.shape[1], N], data } };
}

describe("MatMulNBits", () => {
  test("has float accuracy for any shape, bits, block size and zero points", async () => {
    for (let turn = 0; turn < effort(80, 3000); turn++) {
      const node = product({
        ...{ rows: pick(1, 2, 5, 6, 35), K: pick(1, 16, 45, 128, 300), N: pick(7, 16, 50, 67), bits: pick(2, 4, 8) },
        ...{ size: pick(16, 32, 48, 128), zeros: pick(undefined, "packed", "floats"), hasBias: pick(true, false) },
        level: pick(0, 1, 2, 3, 4, 4, 4),
      });
      expectOutputs(await run(node), expectedProduct(node), 3e-6);
    }
  });

  test("the largest weights times the largest terms do not overflow at level 4", async () => {
    const node = product({ K: 256, size: 128, level: 4, rows: 2 });
    node.inputs[0].data.fill(1).fill(-1, 256);
    node.inputs[1].data.fill(255);
    expectOutputs(await run(node), expectedProduct(node), 1e-6);
  });

  test.for([0, 4])("at level %i a NaN spoils its own row alone, and tiny terms count", async (level) => {
    const node = product({ level });
    const { data } = node.inputs[0];
    data[40] = Number.NaN;
    data.fill(0, 96, 192).fill(1e-30, 192);
    const { y } = await run(node);
    expect(y.data.subarray(0, 21).every(Number.isNaN)).toBe(true);
    expect(y.data.subarray(21, 42).every((sum) => sum === 0)).toBe(true);
    const lastRow = (outputs) => ({ y: { shape: [], data: outputs.y.data.subarray(42) } });
    expectOutputs(lastRow({ y }), lastRow(expectedProduct(node)));
  });

  test.for([
    {},
    { zeros: "packed", hasBias: true, K: 100 },
    { zeros: "floats", size: 16 },
    { bits: 8, zeros: "packed" },
    { bits: 8 },
    { bits: 2, K: 128 },
  ])("agrees with onnxruntime for %o", (form, context) => expectAsPeer(context, product(form)));

  test("takes float16, weights that are fed, and no rows", async () => {
    const node = product({ zeros: "floats", hasBias: true });
    await expectHalvesAgree(node);
    const fed = node.inputs.map((each) => each && { ...each, isConstant: false });
    expect(await run({ ...node, inputs: fed })).toEqual(await run(node));
    expect((await run(product({ rows: 0 }))).y.shape).toEqual([1, 0, 21]);
  });

  test("gives the same bits on any number of threads", async () => {
    const nodes = [0, 4].flatMap((level) => [1, 70].map((rows) => product({ rows, K: 512, N: 300, level })));
    await useThreads(1);
    const alone = await Promise.all(nodes.map((node) => run(node)));
    await useThreads(3);
    expect(await Promise.all(nodes.map((node) => run(node)))).toEqual(alone);
  });

  test("refuses what does not fit", async () => {
    const node = product({});
    const changed = (attributes) => run({ ...node, attributes: { ...node.attributes, ...attributes } });
    await expect(changed({ N: 22 })).rejects.toThrow(ndError("shape", /weights must have 48 elements for each of 22/));
    await expect(changed({ K: 90 })).rejects.toThrow(ndError("shape", /do not multiply/));
    await expect(changed({ bits: 3 })).rejects.toThrow(ndError("unsupported", /3 bits/));
    await expect(changed({ block_size: 8 })).rejects.toThrow(ndError("format", /multiple of 16/));
  });
});

describe("GatherBlockQuantized", () => {
  function gathering({ dtype, shape, bits = 4, axis = 0, blockAxis = 1, hasZeros }) {
    const [low, high] = { int4: [-8, 8], uint4: [0, 16], uint8: [0, 256] }[dtype];
    const blocks = shape.with(blockAxis, Math.ceil(shape[blockAxis] / 16));
    const stored = (extents) =>
      dtype === "uint8" ? extents.with(-1, Math.ceil((extents.at(-1) * bits) / 8)) : extents;
    const [data, zeros] = [shape, blocks].map((extents) => constant(draw(stored(extents), low, high, dtype)));
    return {
      op: "com.microsoft.GatherBlockQuantized",
      attributes: { gather_axis: axis, quantize_axis: blockAxis, block_size: 16, bits },
      inputs: [
        data,
        draw([2, 3], -shape[axis], shape[axis], "int64"),
        constant(draw(blocks)),
        hasZeros ? zeros : undefined,
      ],
    };
  }

  test.for([
    { dtype: "int4", shape: [9, 48] },
    { dtype: "int4", shape: [9, 35], hasZeros: true },
    { dtype: "uint4", shape: [9, 40] },
    { dtype: "uint4", shape: [9, 32], hasZeros: true },
    { dtype: "int4", shape: [40, 6], blockAxis: 0, hasZeros: true },
    { dtype: "int4", shape: [32, 6], axis: 1, blockAxis: 0 },
    { dtype: "int4", shape: [3, 5, 32], axis: 1, blockAxis: 2 },
    { dtype: "uint8", shape: [9, 48] },
    { dtype: "uint8", shape: [9, 48], hasZeros: true },
    { dtype: "uint8", shape: [9, 48], bits: 8 },
    { dtype: "uint8", shape: [9, 48], bits: 8, hasZeros: true },
    { dtype: "uint8", shape: [9, 64], bits: 2 },
  ])("agrees with onnxruntime for %o", (form, context) => expectAsPeer(context, gathering(form)));

  test("takes float16, and refuses an index out of range", async () => {
    const node = gathering({ dtype: "int4", shape: [9, 48] });
    await expectHalvesAgree(node);
    const inputs = node.inputs.with(1, input("int64", [1], [9]));
    await expect(run({ ...node, inputs })).rejects.toThrow(ndError("index", /9 is out of range/));
  });
});
