// Four ONNX models beside onnxruntime-web: warm runs on one thread and on two, the first result, and peak memory.
// Arguments choose models by name.
import { checkTarget, DIST, geometricMean, median, printRow, round, timeCommand } from "../measure.js";
import { MODELS } from "../onnx/models.js";
import { prepareModel, timeWarm } from "../onnx/warm.js";

const NAME_WIDTH = 16;
const LIBRARIES = ["ndwasm", "onnxruntime-web"];
const THREADS = [1, 2];
const STARTS = 3;

/** Pairs of figures: ndwasm's, then the peer's. */
async function measure(name, threads) {
  const model = prepareModel(name);
  const commands = LIBRARIES.map((library) => model.commandFor(library, threads, DIST));
  const warm = (await timeWarm(model, commands)).map((seconds) => seconds * 1000);
  const starts = Array.from({ length: STARTS }, () =>
    commands.map((command) => timeCommand(process.execPath, command)),
  );
  const medians = (figureOf) => LIBRARIES.map((_, at) => median(starts.map((pair) => figureOf(pair[at]))));
  return { warm, first: medians(({ output }) => output * 1000), memory: medians(({ megabytes }) => megabytes) };
}

const lead = ([ours, theirs]) => theirs / ours;
const chosen = process.argv.slice(2);
const names = Object.keys(MODELS).filter((name) => chosen.length === 0 || chosen.includes(name));
if (names.length === 0) throw new Error(`no model matches; the models are ${Object.keys(MODELS).join(", ")}`);

console.log("Milliseconds for a warm run and from a new process to its first result, and peak megabytes.");
printRow(
  "model, threads",
  ["warm", "first", "memory"].flatMap((figure) => [figure, "peer", "lead"]),
  NAME_WIDTH,
);
const rows = [];
for (const name of names) {
  for (const threads of THREADS) {
    const figures = await measure(name, threads);
    rows.push({ name, threads, ...figures });
    printRow(
      `${name}, ${threads}`,
      Object.values(figures).flatMap((pair) => [...pair, lead(pair)].map(round)),
      NAME_WIDTH,
    );
  }
}

for (const threads of THREADS) {
  const leads = rows.filter((row) => row.threads === threads).map(({ warm }) => lead(warm));
  checkTarget(`threads: ${threads}, geometric mean`, geometricMean(leads), { atLeast: 1 });
}
for (const [figure, atLeast] of Object.entries({ warm: 0.7, first: 2, memory: 1 })) {
  const [worst] = rows.toSorted((a, b) => lead(a[figure]) - lead(b[figure]));
  checkTarget(`${figure}, worst lead (${worst.name}, threads: ${worst.threads})`, lead(worst[figure]), { atLeast });
}
