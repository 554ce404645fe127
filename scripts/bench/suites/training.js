// Word vectors: whole command against whole command, beside gensim. Arguments filter the cases by name.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CLI, cachePath, choose, python, runInTurns, timeCommand } from "../measure.js";
import { checkTarget, printRow, recordHeadline } from "../report.js";
import { difference, median, ratio } from "../statistics.js";
import { corpusPath } from "../training/corpus.js";

const SCRIPTS = join(import.meta.dirname, "../training");
/** One run of gensim takes up to two minutes. */
const [OUR_TURNS, GENSIM_TURNS] = [3, 2];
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

/** How far below gensim's scores ours may be. */
const MARGINS = { analogy: 0.015, wordsim: 0.03 };

/** `ours` and `theirs` are the arguments of `runOurs` and `runGensim`, and the rest are targets. */
const CASES = [
  ...["skipgram", "cbow"].flatMap((model) =>
    ["negative", "hierarchical"].map((loss) => ({
      name: `${model} ${loss}`,
      ours: [model, loss],
      theirs: [model, loss, "2"],
      speedup: model === "skipgram" && loss === "negative" ? 6 : 3.5,
      megabytes: 200,
    })),
  ),
  // gensim repeats itself only with a single worker.
  {
    name: "deterministic",
    ours: ["skipgram", "negative", "--deterministic"],
    theirs: ["skipgram", "negative", "1"],
    speedup: 7,
    megabytes: 200,
    scores: { analogy: 0.15, wordsim: 0.51 },
  },
  // Against gensim's FastText, whose memory is the target.
  {
    name: "subwords",
    ours: ["skipgram", "negative", "--subwords"],
    theirs: ["skipgram", "negative", "2", "subwords"],
    speedup: 3,
  },
];

for (const { name, speedup, megabytes, scores, ...words } of choose(CASES)) {
  const [ours, theirs] = runInTurns([
    { turns: OUR_TURNS, run: () => runOurs(...words.ours) },
    { turns: GENSIM_TURNS, run: () => runGensim(...words.theirs) },
  ]);
  console.log();
  printRow(name, ["seconds", "MB", "analogy", "WordSim-353"]);
  for (const [library, run] of Object.entries({ ndwasm: ours, gensim: theirs }))
    printRow(library, [run.seconds, run.megabytes, run.analogy, run.wordsim]);
  const lead = ratio(theirs.seconds, ours.seconds);
  checkTarget(`${name}, times as fast`, lead, { atLeast: speedup });
  if (name === "skipgram negative") recordHeadline("training", lead);
  checkTarget(`${name}, peak MB`, ours.megabytes, { atMost: megabytes ?? median(theirs.megabytes) });
  for (const [test, margin] of Object.entries(MARGINS)) {
    if (scores) checkTarget(`${name}, ${test}`, ours[test], { atLeast: scores[test] });
    else checkTarget(`${name}, ${test} less gensim's`, difference(ours[test], theirs[test]), { atLeast: -margin });
  }
}
