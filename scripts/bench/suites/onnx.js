// Whole ONNX models on two threads, through the same client code for ndwasm/ort and onnxruntime-web: warm runs, the
// first result, and peak memory. Arguments choose models by name.

import { DIST, timeCommand } from "../measure.js";
import { EXPORTED_MODELS, MODELS } from "../onnx/models.js";
import { prepareModel, timeWarm } from "../onnx/warm.js";
import { checkEach, checkTarget, printRow, recordHeadline } from "../report.js";
import { geometricMean, ratio, scaled } from "../statistics.js";

const NAME_WIDTH = 16;
const LIBRARIES = ["ndwasm/ort", "onnxruntime-web"];
const THREADS = 2;
const STARTS = 5;
/** For each quantized model, the same architecture in floats. */
const FLOAT_FORMS = { minilm: "minilm_float", resnet50: "resnet50_float" };
/** It is there only to be compared with its quantized form. */
const UNCOUNTED = "resnet50_float";

/** Pairs of figures: ndwasm's, then the peer's. */
async function measure(name) {
  const model = prepareModel(name);
  const commands = LIBRARIES.map((library) => model.commandFor(library, THREADS, DIST));
  const warm = (await timeWarm(model, commands)).map((seconds) => scaled(seconds, 1000));
  const starts = Array.from({ length: STARTS }, () =>
    commands.map((command) => timeCommand(process.execPath, command)),
  );
  const figures = (figureOf) => LIBRARIES.map((_, at) => starts.map((pair) => figureOf(pair[at])));
  return { warm, first: figures(({ output }) => output * 1000), memory: figures(({ megabytes }) => megabytes) };
}

const lead = ([ours, theirs]) => ratio(theirs, ours);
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
    Object.values(rows.get(name)).flatMap((pair) => [...pair, lead(pair)]),
    NAME_WIDTH,
  );
}

const counted = names.filter((name) => name !== UNCOUNTED);
const leadOf = (name, figure) => lead(rows.get(name)[figure]);
if (chosen.length === 0) {
  const mean = geometricMean(counted.map((name) => leadOf(name, "warm")));
  checkTarget("warm, geometric mean", mean, { atLeast: 2 });
  recordHeadline("onnx", mean);
}
if (counted.length > 0) {
  for (const [measure, atLeast] of Object.entries({ warm: 1.2, first: 2, memory: 2 })) {
    checkEach(
      `lead, ${measure}`,
      counted.map((name) => ({ name, figure: leadOf(name, measure) })),
      { atLeast },
    );
  }
}
for (const pair of Object.entries(FLOAT_FORMS)) {
  if (!pair.every((name) => rows.has(name))) continue;
  checkTarget(`${pair[0]}, lead over ${pair[1]}`, lead(pair.map((name) => rows.get(name).warm[0])), { atLeast: 1 });
}
