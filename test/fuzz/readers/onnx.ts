// The reader of ONNX, and a run of whatever it loads.
import { posix } from "node:path";
import { host } from "#host";
import * as nd from "../../../src/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { operatorsFor } from "../../../src/onnx/ops/table.js";
import { externalTensor, model } from "../../onnx/models.js";
import { mutateText, mutateTree, textOf } from "../mutate.js";
import { DETAILED, plainSeeds, writeSeed } from "../onnx/seeds.js";
import { sourceOf, streamOf } from "./containers.js";

/** A changed loop may never end. */
const LOOP_MS = 20;
const DTYPES = "float32 float64 int64 int32 int8 uint8 bool".split(" ");
const WORDS = [
  ...DTYPES,
  ..."x y t0 t1 _ SAME_UPPER SAME_LOWER VALID nearest cubic constant edge wrap reverse bidirectional".split(" "),
  ..."align_corners asymmetric pytorch_half_pixel not_larger not_smaller border max mul none delta".split(" "),
];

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
    const dtype = dice.pick(DTYPES);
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

function make(dice, plain, types) {
  for (;;) {
    let seed = dice.pick(dice.oneIn(8) ? plain : DETAILED);
    const isRaw = !dice.oneIn(3);
    try {
      while (!isRaw) {
        seed = dice.pick(CHANGES)(dice, seed, types);
        if (!dice.oneIn(3)) break;
      }
      const { file, feeds } = writeSeed(seed, (name) => name !== "x" && !dice.oneIn(3), dice.oneIn(2));
      if (!isRaw) return { seed, file: textOf(file), feeds };
      // What still loads has mostly only other weights, so it is seldom run.
      const words = dice.oneIn(4) ? WORDS : types;
      return { seed, file: mutateText(dice, textOf(file), words), feeds: dice.oneIn(3) && feeds };
    } catch {
      // The change left something that is no model at all, and cannot be written.
    }
  }
}

async function run({ file, feeds }, dice) {
  using graph = await loadOnnx(sourceOf(dice, file));
  if (!feeds) return;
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
  const [plain, types] = [await plainSeeds(), [...operators.keys()]];
  const refusals = ["format", "limit", "unsupported", "argument", "shape", "dtype", "index", "out_of_memory"];
  return { make: (dice) => make(dice, plain, types), run, refusals: [...refusals, "aborted"] };
}

const FOLDER = "/models/one";
const LOCATIONS = ["w.bin", "parts/../w.bin", "./parts//v.bin"];
const PATH_WORDS = [..."../ .. /.. ..\\ / \\ C: file: %2e%2e . parts w.bin".split(" "), "\0"];

/** Gives this thread a disk that has only `files`, by their paths. To look outside the model's folder is a fault. */
function useDisk(dice, files) {
  Object.assign(host, {
    async pathBeside(_, segments) {
      const path = posix.join(FOLDER, ...segments);
      if (!`${path}/`.startsWith(`${FOLDER}/`)) throw new Error(`${path} is outside the model's folder`);
      return path;
    },
    readFile: (path) => ({
      openSeekable: async () => undefined,
      [Symbol.asyncIterator]() {
        if (!files.has(path)) throw new nd.NdError("io", `cannot read ${path}`);
        return streamOf(dice, files.get(path));
      },
    }),
  });
}

export function onnxExternalData() {
  const data = new Uint8Array(Float32Array.from({ length: 12 }, (_, at) => at).buffer);
  const make = (dice) => {
    const shape = dice.oneIn(8) ? [dice.below(5), dice.below(5)] : [2, 3];
    const sound = { location: dice.pick(LOCATIONS), offset: 8, length: 24 };
    const entries = dice.oneIn(2)
      ? { ...mutateTree(dice, sound, PATH_WORDS) }
      : { ...sound, location: dice.list(dice.below(3), () => dice.pick(PATH_WORDS)).join("") + sound.location };
    const isRaw = dice.oneIn(4);
    const weights = {
      v: externalTensor([1], { location: "w.bin" }),
      w: externalTensor(shape, isRaw ? sound : entries),
    };
    const file = textOf(model({ weights, inputs: {}, outputs: ["v", "w"] }));
    return isRaw ? mutateText(dice, file, ["location", "offset", "length"]) : file;
  };
  const run = async (file, dice) => {
    const files = { "model.onnx": Buffer.from(file, "latin1"), "w.bin": data, "parts/v.bin": data };
    useDisk(dice, new Map(Object.entries(files).map(([name, bytes]) => [`${FOLDER}/${name}`, bytes])));
    (await loadOnnx(`${FOLDER}/model.onnx`, dice.oneIn(2) ? { externalData: { "w.bin": data } } : {})).dispose();
  };
  return { make, run, refusals: ["format", "limit", "unsupported", "io"] };
}
