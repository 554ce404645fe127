// Sessions and training.
import { writeDecoder } from "../../../scripts/bench/decoder/model.js";
import {
  encodeVectors,
  evaluateAnalogies,
  evaluateWordPairs,
  loadFastText,
  loadModel,
  loadVectors,
  train,
  trainDocuments,
} from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { InferenceSession, Tensor } from "../../../src/ort/index.js";
import { plantedSentences } from "../../embeddings/corpora.js";
import { fastTextFile } from "../../embeddings/fasttext-files.js";
import { externalTensor, integers, model, randomTensor, scalar, tensor } from "../../onnx/models.js";

function graphOf(weights) {
  const graph = new nd.Graph();
  try {
    const x = graph.input("x");
    const hidden = graph.tanh(graph.add(graph.matmul(x, weights), 0.5));
    graph.output("y", graph.softmax(graph.concatenate([hidden, graph.transpose(x)])));
    graph.output("best", graph.topk(hidden, 2).pick("indices"));
    graph.output("same", x);
    return graph;
  } catch (error) {
    graph.dispose();
    throw error;
  }
}

const LOOPING = model({
  nodes: [
    ["parts = SplitToSequence x", { keepdims: 0 }],
    "count = SequenceLength parts",
    "none = SequenceEmpty",
    [
      "all, rows = Loop count _ none",
      {
        body: {
          inputs: { turn: ["int64"], on: ["bool"], before: ["float32"] },
          nodes: ["part = SequenceAt parts turn", "row = Exp part", "after = SequenceInsert before row"],
          outputs: ["on", "after", "row"],
        },
      },
    ],
    ["joined = ConcatFromSequence all", { axis: 0, new_axis: 1 }],
    [
      "y = Scan joined",
      { num_scan_inputs: 1, body: { inputs: { item: ["float32"] }, nodes: ["sum = Add item rows"], outputs: ["sum"] } },
    ],
  ],
});

/** Has each kind of layer, and constants that are folded and packed. */
function networkOf(random) {
  const some = (...shape) => randomTensor(random, shape);
  return model({
    nodes: [
      ["a = Conv x w b", { pads: [1, 1, 1, 1] }],
      "c = BatchNormalization a b b b v",
      "d = Relu c",
      ["e = MaxPool d", { kernel_shape: [2, 2] }],
      "f = ConvTranspose e t",
      ["g = AveragePool f", { kernel_shape: [2, 2] }],
      ["h = Resize g _ _ sizes", { mode: "linear" }],
      "i = Reshape h steps",
      ["j = LSTM i lw lr", { hidden_size: 4 }],
      "k = LayerNormalization j b",
      "dense = Transpose m",
      "l = MatMul k dense",
      "q, qs, qz = DynamicQuantizeLinear l",
      "n = MatMulInteger q iw qz",
      ["o = Cast n", { to: 1 }],
      "y = Mul o half",
    ],
    weights: {
      ...{ w: some(4, 2, 3, 3), b: some(4), v: randomTensor(random, [4], 0.5, 2), t: some(4, 3, 2, 2) },
      ...{ sizes: integers(1, 3, 4, 4), steps: integers(3, 2, 8), lw: some(1, 16, 8), lr: some(1, 16, 4) },
      ...{ m: some(5, 4), iw: randomTensor(random, [5, 3], -127, 127, "int8"), half: scalar(0.5) },
    },
  });
}

/** Has each kind of integer layer, between quantizers and without them. */
function quantizedNetworkOf(random) {
  const bytes = (...shape) => randomTensor(random, shape, -127, 127, "int8");
  return model({
    nodes: [
      "q = QuantizeLinear x s z",
      "a = DequantizeLinear q s z",
      "floats = DequantizeLinear first s",
      ["b = Conv a floats", { pads: [1, 1, 1, 1] }],
      "c = QuantizeLinear b s z",
      ["d = QLinearConv c s z square s z wide z", { pads: [1, 1, 1, 1] }],
      ["e = QLinearConv d s z depthwise s z s z", { pads: [1, 1, 1, 1], group: 16 }],
      "f = com.microsoft.QLinearAdd e s z c s z s z",
      "g = com.microsoft.QLinearSigmoid f s z s z",
      ["h = MaxPool g", { kernel_shape: [2, 2] }],
      "i = com.microsoft.QLinearGlobalAveragePool h s z s z",
      "j = Reshape i steps",
      "k = DequantizeLinear j s z",
      "y = com.microsoft.DynamicQuantizeLSTM k w r _ _ _ _ _ s z s z",
    ],
    weights: {
      ...{ s: scalar(0.01), wide: scalar(0.1), z: tensor("int8", [], [0]), steps: integers(4, 1, 4) },
      ...{ first: bytes(16, 2, 3, 3), square: bytes(16, 16, 3, 3), depthwise: bytes(16, 1, 3, 3) },
      ...{ w: bytes(1, 4, 8), r: bytes(1, 2, 8) },
    },
  });
}

const DECODER = { width: 32, hidden: 64, layers: 1, heads: 2, keyHeads: 1, vocabulary: 20, accuracyLevel: 4 };

async function runModel(bytes, inputs, options = {}) {
  using graph = await loadOnnx(bytes, options);
  using session = new nd.Session(graph);
  return session.run(inputs);
}

/** A workload that loads the model of `bytesOf(random)`, and runs it on an image. */
function onImage(bytesOf) {
  return ({ random, floats, side }) => {
    const [bytes, x] = [bytesOf(random), floats([1, 2, side, side])];
    return () => runModel(bytes, { x });
  };
}

/** Feeds a decoder its own caches, a token at a time, by onnxruntime's API. Gives the last logits. */
async function generate(session, tokens) {
  const ones = (length) => new Tensor(new BigInt64Array(length).fill(1n), [1, length]);
  const empty = new Tensor(new Float32Array(0), [1, 1, 0, 16]);
  const steps = [{ "present.0.key": empty, "present.0.value": empty }];
  try {
    while (steps.length <= tokens) {
      const { "present.0.key": keys, "present.0.value": values } = steps.at(-1);
      const past = { "past_key_values.0.key": keys, "past_key_values.0.value": values };
      steps.push(await session.run({ input_ids: ones(1), attention_mask: ones(steps.length), ...past }));
    }
    return steps.at(-1).logits.data;
  } finally {
    for (const tensor of steps.slice(1).flatMap(Object.values)) tensor.dispose();
  }
}

const settingsFor = ({ side }) => ({ dim: side, epochs: 2, minCount: 1, sample: 0, deterministic: true });
const documentsFor = ({ side }) => plantedSentences(side).map((text, index) => ({ tag: index, text }));

function training(options) {
  return (given) => {
    const corpus = plantedSentences(given.side);
    return () => train(corpus, { ...settingsFor(given), ...options });
  };
}

/** A workload that calls `call(model, given)` on a trained model, which must stay as it is. */
function onModel(call) {
  return async (given) => {
    const trained = given.keep(await trainDocuments(documentsFor(given), { ...settingsFor(given), model: "dm" }));
    const bytes = trained.encode();
    given.watch(() => trained.encode());
    return () => call(trained, bytes, given);
  };
}

export const MODEL_WORKLOADS = {
  "a graph from start to end": ({ matrix }) => {
    const [weights, x] = [matrix(), matrix()];
    return () => {
      using graph = graphOf(weights);
      using session = new nd.Session(graph);
      return session.run({ x });
    };
  },
  "a warm session": ({ matrix, keep }) => {
    const session = keep(new nd.Session(keep(graphOf(matrix()))));
    const x = matrix();
    nd.scope(() => void session.run({ x }));
    return () => session.run({ x });
  },
  "a warm session, run asynchronously": ({ matrix, keep }) => {
    const session = keep(new nd.Session(keep(graphOf(matrix()))));
    const x = matrix();
    nd.scope(() => void session.run({ x }));
    return () => session.runAsync({ x });
  },
  "two sessions on one cache": ({ matrix, keep }) => {
    const [graph, x] = [keep(graphOf(matrix())), matrix()];
    return () => {
      using cache = new nd.BufferCache();
      using first = new nd.Session(graph, { cache });
      using second = new nd.Session(graph, { cache });
      return nd.scope(() => second.run({ x: first.run({ x }).y.slice(`:${x.shape[0]}`) }));
    };
  },
  "an ONNX model from start to end": onImage(networkOf),
  "a quantized ONNX model": onImage(quantizedNetworkOf),
  "an ONNX model with external data": ({ floats, side }) => {
    const bytes = model({ nodes: ["y = MatMul x w"], weights: { w: externalTensor([side, side], { location: "w" }) } });
    const x = floats([side, side]);
    return () => runModel(bytes, { x }, { externalData: { w: new Blob([x.toTypedArray()]).stream() } });
  },
  "an ONNX model with loops and sequences, run asynchronously": ({ floats, side }) => {
    const x = floats([3, side]);
    return async () => {
      using graph = await loadOnnx(LOOPING);
      using session = new nd.Session(graph);
      return await session.runAsync({ x });
    };
  },
  "an ONNX model in a stash": ({ random, floats, side }) => {
    const bytes = model({
      nodes: ["a = MatMul x w", "y = Sub a v"],
      weights: { w: randomTensor(random, [9, 80]), v: randomTensor(random, [80]) },
    });
    const x = floats([side, 9]);
    return async () => {
      using stash = nd.stash("weights");
      (await loadOnnx(bytes, { stash })).dispose();
      return await runModel(bytes, { x }, { stash });
    };
  },
  "a 4-bit decoder's prompt and next token": ({ input, side }) => {
    const bytes = writeDecoder(DECODER);
    const [prompt, token, mask] = [side, 1, side + 1].map((count) =>
      input(() => nd.ones([1, count], { dtype: "int64" })),
    );
    const none = input(() => nd.zeros([1, 1, 0, 16], { dtype: "float32" }));
    return async () => {
      using graph = await loadOnnx(bytes);
      using session = new nd.Session(graph);
      const step = (input_ids, attention_mask, keys, values) =>
        session.run({ input_ids, attention_mask, "past_key_values.0.key": keys, "past_key_values.0.value": values });
      return nd.scope(() => {
        const first = step(prompt, prompt, none, none);
        return step(token, mask, first["present.0.key"], first["present.0.value"]);
      });
    };
  },
  "an ONNX session's first run": async ({ random, floats, side, keep }) => {
    const session = keep(new nd.Session(keep(await loadOnnx(networkOf(random)))));
    const x = floats([1, 2, side, side]);
    return () => session.run({ x });
  },
  "onnxruntime's API from start to end": ({ random, floats, side }) => {
    const [bytes, data] = [networkOf(random), floats([2 * side * side]).toTypedArray()];
    return async () => {
      const session = await InferenceSession.create(bytes);
      return session.run({ x: new Tensor(data, [1, 2, side, side]) }).finally(() => session.release());
    };
  },
  "a decoder's generation, by onnxruntime's API": ({ side }) => {
    const bytes = writeDecoder(DECODER);
    return async () => {
      const session = await InferenceSession.create(bytes);
      return generate(session, Math.min(side, 70)).finally(() => session.release());
    };
  },
  "train skip-gram": training({}),
  "train with phrases": training({ phrases: { minCount: 1, threshold: 1, passes: 2, maxPairs: 50 } }),
  "train CBOW with a tree and checkpoints": training({ model: "cbow", loss: "hierarchical", checkpoint() {} }),
  "train with subwords and checkpoints": training({ subwords: { buckets: 100 }, checkpoint() {} }),
  "train on bytes borrowed from an array": (given) => {
    const text = given.input(() => nd.array(new TextEncoder().encode(plantedSentences(given.side).join("\n"))));
    return () => train(text.data, settingsFor(given));
  },
  "train without locks": (given) => {
    const call = training({ deterministic: false, loss: "hierarchical" })(given);
    return async () => {
      using trained = await call();
      return trained.vectors.keys;
    };
  },
  "train on from a model": onModel((from, _, given) =>
    trainDocuments(documentsFor({ side: given.side + 1 }), { from }),
  ),
  "train on from bytes": onModel((_, from, given) => trainDocuments(documentsFor(given), { from })),
  predict: onModel((trained) => trained.predict(trained.vectors.keys[0])),
  "evaluate analogies": onModel(({ vectors }) =>
    evaluateAnalogies(vectors, Buffer.from(vectors.keys.slice(0, 4).join(" "))),
  ),
  "evaluate word pairs": onModel(({ vectors }) =>
    evaluateWordPairs(
      vectors,
      Buffer.from([1, 2, 3].map((at) => `${vectors.keys[0]} ${vectors.keys[at]} ${at}\n`).join("")),
    ),
  ),
  "subwords and phrases, loaded, searched and trained on": async (given) => {
    const options = { ...settingsFor(given), subwords: { buckets: 100 }, phrases: { minCount: 1, threshold: 1 } };
    using first = await train(plantedSentences(given.side), options);
    const bytes = first.encode();
    return async () => {
      using from = await loadModel(bytes);
      using grown = await train(plantedSentences(3, { firstTopic: 20 }), { from, epochs: 1 });
      return [grown.vectors.similar("t1w1x"), grown.predict(grown.vectors.keys[0]), grown.vectors.get("t1w1x")];
    };
  },
  "vectors through an .npz": onModel((trained) =>
    loadVectors(encodeVectors(trained.vectors, { format: "npz" }), { limit: 3 }),
  ),
  "a fastText classifier from start to end": () => async () => {
    using classifier = await loadFastText(fastTextFile({ isQuantized: true, loss: 1 }));
    return [classifier.predict("the kings", { k: 3 }), classifier.vectors.get("kings")];
  },
  loadModel: onModel((_, bytes) => loadModel(bytes)),
  inferMany: onModel((trained, _, { side }) => trained.inferMany(plantedSentences(side), { epochs: 2 })),
};
