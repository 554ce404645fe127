// Word vectors: whole command against whole command, beside gensim. Arguments filter the cases by name.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CLI, cachePath, checkTarget, python, round, timeCommand } from "../measure.js";
import { corpusPath } from "../training/corpus.js";

const SCRIPTS = join(import.meta.dirname, "../training");
const corpus = corpusPath();

function scored(run, vectors) {
  const scores = execFileSync(python(), [join(SCRIPTS, "gensim_score.py"), vectors], { encoding: "utf8" });
  return { ...run, ...JSON.parse(scores) };
}

/** Both sides get the same settings, the learning rate included. */
function runOurs(model, loss, ...flags) {
  const output = cachePath("ours.bin");
  const settings = ["--model", model, "--loss", loss, "--learning-rate", "0.025", "--threads", "2", ...flags];
  return scored(timeCommand(process.execPath, [CLI, "train", corpus, "-o", output, ...settings]), output);
}

function runGensim(model, loss, workers, ...extra) {
  const output = cachePath("gensim.bin");
  return scored(
    timeCommand(python(), [join(SCRIPTS, "gensim_train.py"), corpus, output, model, loss, workers, ...extra]),
    output,
  );
}

function compare(name, ours, theirs, speedup, megabytes = 200) {
  console.log(`\n${name}`);
  const row = ({ seconds, megabytes, analogy, wordsim }) => ({
    seconds: round(seconds),
    MB: round(megabytes),
    analogy: round(analogy),
    "WordSim-353": round(wordsim),
  });
  console.table({ ndwasm: row(ours), gensim: row(theirs) });
  checkTarget("times as fast", theirs.seconds / ours.seconds, { atLeast: speedup });
  checkTarget("peak MB", ours.megabytes, { atMost: megabytes });
}

function compareQuality(ours, theirs) {
  checkTarget("analogy", ours.analogy, { atLeast: theirs.analogy - 0.015 });
  checkTarget("WordSim-353", ours.wordsim, { atLeast: theirs.wordsim - 0.03 });
}

const filters = process.argv.slice(2);
const isChosen = (name) => filters.every((filter) => name.includes(filter));

for (const model of ["skipgram", "cbow"]) {
  for (const loss of ["negative", "hierarchical"]) {
    if (!isChosen(`${model} ${loss}`)) continue;
    const [ours, theirs] = [runOurs(model, loss), runGensim(model, loss, "2")];
    compare(`${model} ${loss}`, ours, theirs, model === "skipgram" && loss === "negative" ? 6 : 3.5);
    compareQuality(ours, theirs);
  }
}

if (isChosen("deterministic")) {
  const ours = runOurs("skipgram", "negative", "--deterministic");
  compare(
    "deterministic, against gensim's one repeatable mode, a single worker",
    ours,
    runGensim("skipgram", "negative", "1"),
    7,
  );
  checkTarget("analogy", ours.analogy, { atLeast: 0.15 });
  checkTarget("WordSim-353", ours.wordsim, { atLeast: 0.51 });
}

if (isChosen("subwords")) {
  const [ours, theirs] = [
    runOurs("skipgram", "negative", "--subwords"),
    runGensim("skipgram", "negative", "2", "subwords"),
  ];
  compare("skip-gram with subwords, against gensim's FastText", ours, theirs, 3, theirs.megabytes);
  compareQuality(ours, theirs);
}
