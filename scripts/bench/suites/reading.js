// Reading a corpus: a command that does little else, on one thread and on two. Arguments filter the cases by name.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { CLI, cachePath, checkTarget, choose, median, round, timeCommand } from "../measure.js";
import { corpusPath } from "../training/corpus.js";

const LITTLE_TRAINING = ["--dim", "4", "--window", "1", "--negatives", "1", "--sample", "1e-6"];

function derivedPath(name, change) {
  const path = cachePath(name);
  if (!existsSync(path)) writeFileSync(path, change(readFileSync(corpusPath(), "latin1")));
  return path;
}

/** Every run between spaces is then one that the host has to split when it first comes. */
function inCyrillic(text) {
  return text.replace(/[a-z]/g, (letter) => String.fromCharCode(0x430 + letter.charCodeAt(0) - 0x61));
}

const CASES = [
  { name: "dictionary", path: corpusPath, turns: 7, hasTarget: true },
  // Too large to keep, so it is read once more for each epoch.
  {
    name: "tenfold",
    path: () => derivedPath("gcide-tenfold.txt", (text) => text.repeat(10)),
    turns: 1,
    hasTarget: true,
  },
  { name: "cyrillic", path: () => derivedPath("gcide-cyrillic.txt", inCyrillic), turns: 3, hasTarget: false },
];

function runOn(path, threads) {
  const flags = [...LITTLE_TRAINING, "--threads", `${threads}`];
  return timeCommand(process.execPath, [CLI, "train", path, "-o", cachePath("reading.bin"), ...flags]);
}

const startUp = median(Array.from({ length: 5 }, () => timeCommand(process.execPath, [CLI, "--version"]).seconds));
console.log(`starting the command takes ${round(startUp)} s`);

for (const { name, path, turns, hasTarget } of choose(CASES)) {
  // The two take turns, so that a noisy moment hits both.
  const runs = Array.from({ length: turns }, () => [1, 2].map((threads) => runOn(path(), threads)));
  const [one, two] = [0, 1].map((side) => median(runs.map((pair) => pair[side].seconds)));
  // Amdahl's law: n threads take serial + (one - serial) / n.
  const serial = Math.min(Math.max(2 * two - one, 0), one);
  console.log(`\n${name}`);
  console.table({
    "seconds on one thread": round(one),
    "seconds on two": round(two),
    "peak MB on two": round(median(runs.map(([, { megabytes }]) => megabytes))),
    "serial share": round(serial / one),
    "times as fast on 16, by that share": round(one / (serial + (one - serial) / 16)),
  });
  if (hasTarget) checkTarget("times as fast on two threads", one / two, { atLeast: 1.6 });
}
