// This build against the last release, on a tiny call, the ONNX models and training. Arguments choose cases by name.
// NDWASM_BASELINE names the dist folder of another build, which must lie where its dependencies are installed.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CASES } from "../arrays/cases.js";
import { timeVariants } from "../arrays/variants.js";
import { cachePath, choose, DIST, timeCommand } from "../measure.js";
import { MODELS } from "../onnx/models.js";
import { prepareModel, timeWarm } from "../onnx/warm.js";
import { checkTarget, show } from "../report.js";
import { ratio, scaled } from "../statistics.js";
import { corpusPath } from "../training/corpus.js";
import { releasedBuild } from "../versions.js";

const MODEL_WARM_UP_MS = 1000;
const TRAINING_TURNS = 3;
/** Settings are spelt out, since two builds may have different defaults. */
const TRAINING_FLAGS = (
  "--model skipgram --loss negative --dim 100 --window 5 --negatives 5 --min-count 5 --sample 0.001 " +
  "--learning-rate 0.025 --epochs 2 --threads 2"
).split(" ");

function timeModel(name, threads, builds) {
  const model = prepareModel(name);
  const commands = builds.map((dist) => model.commandFor("ndwasm", threads, dist));
  return timeWarm(model, commands, MODEL_WARM_UP_MS);
}

/** Lock-free training differs from run to run, so only the tables' sizes are compared. `training` scores the vectors. */
function timeTraining(builds) {
  const output = cachePath("baseline.bin");
  function train(dist) {
    const command = [join(dist, "node/cli.js"), "train", corpusPath(), "-o", output, ...TRAINING_FLAGS];
    const { seconds } = timeCommand(process.execPath, command);
    const bytes = readFileSync(output);
    return { seconds, header: bytes.toString("latin1", 0, bytes.indexOf("\n")) };
  }
  const turns = Array.from({ length: TRAINING_TURNS }, () => builds.map(train));
  const headers = new Set(turns.flat().map(({ header }) => header));
  if (headers.size > 1) throw new Error(`the builds train tables of different sizes: ${[...headers].join(" and ")}`);
  return builds.map((_, at) => turns.map((turn) => turn[at].seconds));
}

/** `time` gives the seconds of each build. */
const COMPARISONS = [
  ...CASES.filter(({ name }) => name.startsWith("tiny add 16")).map((task) => ({
    name: task.name,
    time: (builds) =>
      timeVariants(
        task,
        builds.map((dist) => ({ dist })),
      ),
  })),
  ...Object.keys(MODELS).flatMap((model) =>
    [1, 2].map((threads) => ({
      name: `onnx ${model} threads=${threads}`,
      time: (builds) => timeModel(model, threads, builds),
    })),
  ),
  { name: "training skipgram", time: timeTraining },
];

const baseline = resolve(process.env.NDWASM_BASELINE ?? releasedBuild());
console.log("This build's time against the baseline's, and how many times as fast it is.");
for (const { name, time } of choose(COMPARISONS)) {
  const [ours, theirs] = (await time([DIST, baseline])).map((seconds) => scaled(seconds, 1000));
  checkTarget(`${name}, ${show(ours)} ms against ${show(theirs)}`, ratio(theirs, ours), { atLeast: 1 });
}
