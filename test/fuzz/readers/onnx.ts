// The reader of ONNX, and a run of whatever it loads.
import * as nd from "../../../src/index.js";
import { sizeOf } from "../../../src/layout/layout.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { operatorsFor } from "../../../src/onnx/ops/table.js";
import { model, tensor } from "../../onnx/models.js";
import { mutateText, mutateTree, textOf } from "../mutate.js";
import { sourceOf } from "./containers.js";
import { DETAILED, plainSeeds, WORDS } from "./onnx-seeds.js";

const MAX_ELEMENTS = 4096;
/** A changed loop may never end. */
const LOOP_MS = 100;

function mapTensors(seed, change) {
  return { ...seed, tensors: Object.fromEntries(Object.entries(seed.tensors).map(([name, t]) => [name, change(t)])) };
}

/** The first three keep the tensors in agreement with each other, which takes a model past its checks. */
const CHANGES = [
  (dice, seed) => {
    const [old, extent] = [dice.below(10), dice.pick([0, 1, 1, 2, 3, 9, 17, 33])];
    return mapTensors(seed, (t) => ({ ...t, shape: t.shape.map((one) => (one === old ? extent : one)) }));
  },
  (dice, seed) => {
    const dtype = dice.pick(WORDS.slice(0, 7));
    return mapTensors(seed, (t) => (t.dtype === "float32" ? { ...t, dtype } : t));
  },
  (dice, seed, types) => {
    const at = dice.below(seed.nodes.length);
    return { ...seed, nodes: seed.nodes.with(at, { ...seed.nodes[at], type: dice.pick(types) }) };
  },
  (dice, seed) => ({ ...seed, tensors: mutateTree(dice, seed.tensors, WORDS) }),
  (dice, seed) => ({
    ...seed,
    nodes: seed.nodes.map((n) => ({ ...n, attributes: mutateTree(dice, n.attributes, WORDS) })),
  }),
  (dice, seed) => mutateTree(dice, seed, WORDS),
];

/** Each tensor is by chance a weight, which the passes fold and pack, or an input. */
function write(dice, { opset, nodes, tensors }) {
  const [weights, inputs, feeds] = [{}, {}, {}];
  for (const [name, { dtype, shape, values }] of Object.entries(tensors)) {
    // Spreading refuses a shape that has become an object with a vast `length`.
    const elements = dice.list(Math.min(sizeOf([...shape]), MAX_ELEMENTS), (index) => values[index % values.length]);
    if (name !== "x" && !dice.oneIn(3)) {
      weights[name] = tensor(dtype, shape, dtype === "int64" ? elements.map(Math.trunc) : elements);
    } else {
      inputs[name] = [dtype, dice.oneIn(2) ? shape : undefined];
      feeds[name] = { dtype, shape, elements };
    }
  }
  const lines = nodes.map((n) => [`${n.outputs.join(", ")} = ${[n.type, ...n.inputs].join(" ")}`, n.attributes]);
  return { file: textOf(model({ opset, nodes: lines, weights, inputs, outputs: nodes.at(-1).outputs })), feeds };
}

function make(dice, plain, types) {
  for (;;) {
    let seed = dice.pick(dice.oneIn(4) ? plain : DETAILED);
    const isRaw = dice.oneIn(3);
    try {
      while (!isRaw) {
        seed = dice.pick(CHANGES)(dice, seed, types);
        if (!dice.oneIn(3)) break;
      }
      const { file, feeds } = write(dice, seed);
      return { seed, file: isRaw ? mutateText(dice, file, [...WORDS, ...types]) : file, feeds };
    } catch {
      // The change left something that is no model at all, and cannot be written.
    }
  }
}

async function run({ file, feeds }, dice) {
  using graph = await loadOnnx(sourceOf(dice, file));
  using session = new nd.Session(graph);
  const given = new Map();
  const isLooping = /Loop|Scan/.test(file);
  try {
    for (const [name, { dtype, shape, elements }] of Object.entries(feeds)) {
      given.set(name, nd.array(elements, { dtype, shape, order: dice.pick(["c", "f"]) }));
    }
    // The second run draws on the cache and on what the first remembered.
    for (let runs = dice.oneIn(4) ? 2 : 1; runs > 0; runs--) {
      const outputs = isLooping
        ? await session.runAsync(given, { signal: AbortSignal.timeout(LOOP_MS) })
        : session.run(given);
      for (const output of Object.values(outputs).flat()) output?.dispose();
    }
  } finally {
    for (const array of given.values()) array.dispose();
  }
}

export async function onnx() {
  const { operators } = await operatorsFor();
  const [plain, types] = [plainSeeds(operators), [...operators.keys()]];
  const refusals = ["format", "limit", "unsupported", "argument", "shape", "dtype", "index", "out_of_memory"];
  return { make: (dice) => make(dice, plain, types), run, refusals: [...refusals, "aborted"] };
}
