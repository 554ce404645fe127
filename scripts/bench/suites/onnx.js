// Whole ONNX models on two threads, through the same client code for ndwasm/ort and onnxruntime-web: warm runs, the
// first result, and peak memory. Arguments choose models by name.
import { checkTarget, DIST, geometricMean, median, printRow, round, timeCommand } from "../measure.js";
import { EXPORTED_MODELS, MODELS } from "../onnx/models.js";
import { prepareModel, timeWarm } from "../onnx/warm.js";

const NAME_WIDTH = 16;
const LIBRARIES = ["ndwasm/ort", "onnxruntime-web"];
const THREADS = 2;
const STARTS = 3;
/** For each quantized model, the same architecture in floats. */
const FLOAT_FORMS = { minilm: "minilm_float", resnet50: "resnet50_float" };
/** It is there only to be compared with its quantized form. */
const UNCOUNTED = "resnet50_float";

/** Pairs of figures: ndwasm's, then the peer's. */
async function measure(name) {
  const model = prepareModel(name);
  const commands = LIBRARIES.map((library) => model.commandFor(library, THREADS, DIST));
  const warm = (await timeWarm(model, commands)).map((seconds) => seconds * 1000);
  const starts = Array.from({ length: STARTS }, () =>
    commands.map((command) => timeCommand(process.execPath, command)),
  );
  const medians = (figureOf) => LIBRARIES.map((_, at) => median(starts.map((pair) => figureOf(pair[at]))));
  return { warm, first: medians(({ output }) => output * 1000), memory: medians(({ megabytes }) => megabytes) };
}

const lead = ([ours, theirs]) => theirs / ours;
const chosen = process.argv.slice(2);
const known = Object.keys({ ...MODELS, ...EXPORTED_MODELS });
const names = known.filter((name) => chosen.length === 0 || chosen.includes(name));
if (names.length === 0) throw new Error(`no model matches; the models are ${known.join(", ")}`);

console.log("Milliseconds for a warm run and from a new process to its first result, and peak megabytes.");
printRow(
  "model",
  ["warm", "first", "memory"].flatMap((figure) => [figure, "peer", "lead"]),
  NAME_WIDTH,
);
const rows = new Map();
for (const name of names) {
  rows.set(name, await measure(name));
  printRow(
    name,
    Object.values(rows.get(name)).flatMap((pair) => [...pair, lead(pair)].map(round)),
    NAME_WIDTH,
  );
}

const counted = names.filter((name) => name !== UNCOUNTED);
const leadOf = (name, figure) => lead(rows.get(name)[figure]);
if (counted.length > 0) {
  checkTarget("warm, geometric mean", geometricMean(counted.map((name) => leadOf(name, "warm"))), { atLeast: 2 });
  for (const [figure, atLeast] of Object.entries({ warm: 1.2, first: 2, memory: 2 })) {
    const [worst] = counted.toSorted((a, b) => leadOf(a, figure) - leadOf(b, figure));
    checkTarget(`${figure}, worst lead (${worst})`, leadOf(worst, figure), { atLeast });
  }
}
for (const pair of Object.entries(FLOAT_FORMS)) {
  if (!pair.every((name) => rows.has(name))) continue;
  checkTarget(`${pair[0]}, lead over ${pair[1]}`, lead(pair.map((name) => rows.get(name).warm[0])), { atLeast: 1 });
}
