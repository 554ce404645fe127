import { describe, expect, test } from "vitest";
import { effort, SEED } from "../../support/effort.js";
import { LAYOUTS, ndError, seeded, useThreads } from "../../support/helpers.js";
import { constant, drawing, expectAsPeer, expectHalvesAgree, expectOutputs, input, run, sizeOf } from "./nodes.js";

const random = seeded(SEED);
const draw = drawing(random);
const pick = (...choices) => choices[Math.floor(random() * choices.length)];
const int32s = (...values) => input("int32", [values.length], values);

describe("Attention", () => {
  function standard({ tokens, keys, heads = 2, group = 1, size = 8, valueSize = size, mask, ...attributes }) {
    const q = draw([2, heads * group, tokens, size], -3, 3);
    const [k, v] = [size, valueSize].map((columns) => draw([2, heads, keys, columns]));
    return { op: "Attention", attributes, inputs: [q, k, v, mask] };
  }

  /** In float64. A mask is `[tokens, keys]`. */
  function expected({ attributes, inputs: [q, k, v, mask] }) {
    const [, heads, tokens, size] = q.shape;
    const [, keyHeads, keys, valueSize] = v.shape;
    const cap = attributes.softcap?.float;
    const data = [];
    for (let row = 0; row < sizeOf(q.shape) / size; row++) {
      const [token, first] = [row % tokens, Math.floor(row / tokens / (heads / keyHeads)) * keys];
      const weights = Array.from({ length: keys }, (_, key) => {
        if ((attributes.is_causal && key > token) || mask?.data[token * keys + key] === 0) return 0;
        let score = 0;
        for (let at = 0; at < size; at++) score += q.data[row * size + at] * k.data[(first + key) * size + at];
        score /= Math.sqrt(size);
        return Math.exp(cap ? cap * Math.tanh(score / cap) : score);
      });
      const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
      for (let at = 0; at < valueSize; at++) {
        data.push(
          weights.reduce((sum, weight, key) => sum + weight * v.data[(first + key) * valueSize + at], 0) / total,
        );
      }
    }
    return { y: { shape: q.shape.with(3, valueSize), data } };
  }

  test("is right across tiles, in any layout, and gives zeros to a token that sees no key", async () => {
    for (let turn = 0; turn < effort(30, 1500); turn++) {
      const [tokens, keys] = [pick(1, 3, 13, 70), pick(0, 1, 17, 64, 131, 260)];
      const node = standard({
        ...{ tokens, keys, heads: pick(1, 2), group: pick(1, 3), size: pick(3, 8, 16), valueSize: pick(1, 12, 39) },
        ...{ is_causal: pick(0, 1), softcap: { float: pick(0, 2) } },
        mask: pick(undefined, draw([tokens, keys], 0, pick(1.02, 2), "bool")),
      });
      expectOutputs(await run(node, pick(...Object.values(LAYOUTS))), expected(node));
    }
  });

  test.for([1, 20])("a NaN reaches the tokens that see it, and no others, among %i", async (tokens) => {
    const node = standard({ tokens, keys: 140, heads: 1 });
    node.inputs[1].data[8 * 3] = Number.NaN;
    const { data } = (await run(node)).y;
    expect(Array.from(data, Number.isNaN)).toEqual(Array.from(data, (_, at) => at < data.length / 2));
  });

  test("a mask of one column broadcasts at opset 23, and from 24 hides the other keys", async () => {
    const node = standard({ tokens: 3, keys: 4, mask: input("bool", [3, 1], [1, 1, 1]) });
    const seeing = (...row) => ({
      ...node,
      inputs: node.inputs.with(3, input("bool", [3, 4], [row, row, row].flat())),
    });
    expectOutputs(await run({ ...node, opset: 23 }), expected(seeing(1, 1, 1, 1)));
    expectOutputs(await run({ ...node, opset: 24 }), expected(seeing(1, 0, 0, 0)));
  });

  test("gives scores that span several tiles", async (context) => {
    for (const mode of [0, 3]) {
      const node = standard({ tokens: 14, keys: 150, mask: draw([14, 150]), qk_matmul_output_mode: mode });
      await expectAsPeer(context, { ...node, outputs: ["y", "", "", "scores"] });
    }
  });

  test("gives the same bits on any number of threads", async () => {
    const nodes = [1, 50, 301].map((tokens) =>
      standard({ tokens, keys: 700, heads: 1, group: 3, size: 32, is_causal: 1 }),
    );
    await useThreads(1);
    const alone = await Promise.all(nodes.map((node) => run(node)));
    await useThreads(3);
    expect(await Promise.all(nodes.map((node) => run(node)))).toEqual(alone);
  });

  test("refuses heads that do not fit", async () => {
    const node = standard({ tokens: 2, keys: 3 });
    const changed = (at, array) => run({ ...node, inputs: node.inputs.with(at, array) });
    await expect(changed(0, draw([2, 3, 2, 8]))).rejects.toThrow(ndError("shape", /do not fit/));
    await expect(changed(2, draw([2, 2, 4, 8]))).rejects.toThrow(ndError("shape", /do not fit/));
    await expect(changed(3, draw([2, 4]))).rejects.toThrow(ndError("shape", /mask.*does not broadcast/));
  });
});

describe("GroupQueryAttention", () => {
  function grouped({
    tokens = 1,
    past = 70,
    total = past + tokens,
    lengths = [total],
    pairs,
    isPacked,
    extras = [],
    ...attributes
  }) {
    const batch = lengths.length;
    const [q, k, v] = isPacked
      ? [draw([batch, tokens, 320])]
      : [192, 64, 64].map((width) => draw([batch, tokens, width]));
    const caches = [0, 1].map(() => draw([batch, 2, past, 32]));
    const tables = [0, 1].map(() => pairs && constant(draw([300, pairs])));
    const counts = [int32s(...lengths.map((length) => length - 1)), input("int32", [], [total])];
    return {
      op: "com.microsoft.GroupQueryAttention",
      attributes: { num_heads: 6, kv_num_heads: 2, do_rotary: pairs ? 1 : 0, ...attributes },
      inputs: [q, k, v, ...caches, ...counts, ...tables, ...extras],
      outputs: ["y", "keys", "values", ...(attributes.qk_output ? ["scores"] : [])],
    };
  }

  test.for(
    Object.entries({
      "a token": {},
      "a prompt": { tokens: 140, past: 0, pairs: 16 },
      "a later prompt": { tokens: 9, pairs: 16, scale: { float: 0.5 } },
      "packed heads": { tokens: 2, isPacked: true, pairs: 16 },
      "a part that is rotated in interleaved pairs": { pairs: 8, rotary_interleaved: 1 },
      "a window on a prompt": { tokens: 200, past: 0, local_window_size: 7 },
      "a window on a token": { past: 200, local_window_size: 30 },
      "a soft cap": { softcap: { float: 0.5 } },
      "a padded batch's token": { lengths: [71, 40, 1], pairs: 16 },
      "a buffer of fixed length": { total: 30, pairs: 16 },
      positions: { tokens: 3, pairs: 16, extras: [input("int64", [1, 3], [9, 200, 4])] },
      biases: { tokens: 5, extras: [undefined, draw([1, 1, 5, 75], -4, 4)] },
      sinks: { extras: [undefined, undefined, draw([6], 0, 5)] },
      "a smooth softmax": { past: 2, smooth_softmax: 1 },
      scores: { qk_output: 1, softcap: { float: 0.5 } },
      probabilities: { tokens: 4, qk_output: 2 },
    }),
  )("agrees with onnxruntime for %s", ([, form], context) => expectAsPeer(context, grouped(form)));

  test("agrees with onnxruntime for a layer that shares another's cache", (context) => {
    const node = grouped({ tokens: 3, total: 70, pairs: 16 });
    return expectAsPeer(context, { ...node, inputs: node.inputs.toSpliced(1, 2, draw([1, 0, 64]), draw([1, 0, 64])) });
  });

  test("a prompt's padding changes nothing before it", async () => {
    const node = grouped({ tokens: 6, past: 0, lengths: [6, 6], pairs: 16 });
    const [whole, padded] = [await run(node), await run({ ...node, inputs: node.inputs.with(5, int32s(5, 2)) })];
    expect(padded.y.data.subarray(0, 9 * 192)).toEqual(whole.y.data.subarray(0, 9 * 192));
    expect(padded.y.data.every(Number.isFinite)).toBe(true);
  });

  test.for([1, 9])("takes %i tokens of float16", (tokens) => expectHalvesAgree(grouped({ tokens, pairs: 16 })));

  test("refuses lengths that do not fit, and positions without angles", async () => {
    for (const form of [{ total: 72 }, { lengths: [72] }, { lengths: [0] }, { tokens: 3, total: 2 }]) {
      await expect(run(grouped(form))).rejects.toThrow(ndError("argument", /does not fit . new tokens and 7. keys/));
    }
    await expect(run(grouped({ past: 300, pairs: 16 }))).rejects.toThrow(ndError("index", /position 300 is past/));
  });
});

describe("MultiHeadAttention", () => {
  const [q, k, v, bias] = [draw([2, 5, 24]), draw([2, 7, 24]), draw([2, 7, 12]), constant(draw([60]))];
  const [pastKeys, pastValues] = [draw([2, 3, 4, 8]), draw([2, 3, 4, 8])];
  const _ = undefined;
  const node = (inputs, attributes, outputs) => ({
    op: "com.microsoft.MultiHeadAttention",
    ...{ inputs, outputs, attributes: { num_heads: 3, ...attributes } },
  });

  test.for(
    Object.entries({
      "a bias": node([q, k, v, bias], { scale: { float: 0.7 } }),
      "lengths of keys": node([q, k, v, _, int32s(7, 2)]),
      "a mask of keys": node([q, k, v, _, draw([2, 7], 0, 2, "int32")], { mask_filter_value: { float: -2 } }),
      "a mask of pairs, and biases": node([q, k, v, _, draw([2, 5, 7], 0.7, 2, "int32"), draw([1, 3, 5, 7])]),
      "an encoder's heads": node([q, pastKeys, pastValues, constant(draw([72]))]),
      "a causal prompt": node([q, q, q], { unidirectional: 1 }, ["y", "keys", "values"]),
      "a causal token after keys that hold its past": node([draw([2, 1, 24]), k, k], { unidirectional: 1 }),
      "fewer causal keys than tokens": node([k, q, q], { unidirectional: 1 }),
      "a past": node([q, q, q, _, _, _, pastKeys, pastValues], { unidirectional: 1 }, ["y", "keys", "values"]),
      scores: node([q, k, k, _, _, draw([1, 3, 5, 7])], {}, ["y", "keys", "values", "scores"]),
    }),
  )("agrees with onnxruntime for %s", ([, each], context) => expectAsPeer(context, each));

  test("packed heads give what separate ones do", async () => {
    const all = draw([2, 5, 3, 3, 8]);
    const some = (shape, ...parts) =>
      input(
        "float32",
        shape,
        all.data.filter((_, at) => parts.includes((at >> 3) % 3)),
      );
    const [query, key, value] = [0, 1, 2].map((part) => some([2, 5, 24], part));
    const separate = await run(node([query, key, value]));
    expect(await run(node([all]))).toEqual(separate);
    expect(await run(node([query, some([2, 5, 3, 2, 8], 1, 2)]))).toEqual(separate);
  });
});

describe("onnxruntime's Attention", () => {
  const node = (rest, attributes, outputs, width = 72) => ({
    op: "com.microsoft.Attention",
    inputs: [draw([2, 5, 24]), constant(draw([24, width], -0.3, 0.3)), constant(draw([width])), ...rest],
    ...{ outputs, attributes: { num_heads: 3, ...attributes } },
  });

  test.for(
    Object.entries({
      "ends of sequences": node([int32s(5, 2)]),
      "ends and starts": node([int32s(5, 4, 2, 0)]),
      "a mask and biases": node([draw([2, 5], 0.7, 2, "int32"), undefined, draw([2, 3, 5, 5])]),
      "narrower values": node([], { qkv_hidden_sizes: [24, 24, 12] }, undefined, 60),
      "a present": node([], { unidirectional: 1 }, ["y", "present"]),
      "a past": node([undefined, draw([2, 2, 3, 4, 8])], { unidirectional: 1 }, ["y", "present"]),
    }),
  )("agrees with it for %s", ([, each], context) => expectAsPeer(context, each));

  test("takes float16", () => expectHalvesAgree(node([int32s(5, 2)])));
});

describe("onnxruntime's RotaryEmbedding", () => {
  const node = (shape, positions, pairs, attributes) => ({
    op: "com.microsoft.RotaryEmbedding",
    attributes,
    inputs: [draw(shape), positions, constant(draw([20, pairs])), constant(draw([20, pairs]))],
  });
  const positions = draw([2, 3], 0, 20, "int64");

  test.for(
    Object.entries({
      "a first position": node([2, 3, 28], input("int64", [1], [5]), 7),
      "interleaved heads": node([2, 4, 3, 14], positions, 7, { interleaved: 1 }),
      "a part of each head": node([2, 3, 32], positions, 5, { num_heads: 2, rotary_embedding_dim: 10, interleaved: 1 }),
    }),
  )("agrees with it for %s", ([, each], context) => expectAsPeer(context, each));
});

test("TensorScatter refuses to write outside the cache", async () => {
  for (const start of [-1, 4]) {
    const inputs = [draw([1, 5, 2]), draw([1, 2, 2]), input("int64", [1], [start])];
    await expect(run({ op: "TensorScatter", inputs })).rejects.toThrow(ndError("index", /out of range/));
  }
});
