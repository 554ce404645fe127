// Reading a corpus: a command that does little else, on one thread and on two. Arguments filter the cases by name.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { CLI, cachePath, choose, runInTurns, timeCommand } from "../measure.js";
import { checkTarget, printRow, show } from "../report.js";
import { ratio } from "../statistics.js";
import { corpusPath } from "../training/corpus.js";

const NAME_WIDTH = 12;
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
  { name: "dictionary", path: corpusPath, turns: 9, hasTarget: true },
  // Too large to keep, so it is read once more for each epoch.
  {
    name: "tenfold",
    path: () => derivedPath("gcide-tenfold.txt", (text) => text.repeat(10)),
    turns: 3,
    hasTarget: true,
  },
  { name: "cyrillic", path: () => derivedPath("gcide-cyrillic.txt", inCyrillic), turns: 3, hasTarget: false },
];

function runOn(path, threads) {
  const flags = [...LITTLE_TRAINING, "--threads", `${threads}`];
  return timeCommand(process.execPath, [CLI, "train", path, "-o", cachePath("reading.bin"), ...flags]);
}

const startUp = Array.from({ length: 9 }, () => timeCommand(process.execPath, [CLI, "--version"]).seconds);
console.log(`starting the command takes ${show(startUp)} s`);

/** Amdahl's law: n threads take serial + (1 - serial) / n of one thread's time. */
const serialShare = (speedupOnTwo) => Math.min(Math.max(2 / speedupOnTwo - 1, 0), 1);
const speedupOn = (threads, serial) => 1 / (serial + (1 - serial) / threads);

printRow("", ["one thread, s", "two, s", "MB on two", "serial share", "speedup on 16"], NAME_WIDTH);
const speedups = [];
for (const { name, path, turns, hasTarget } of choose(CASES)) {
  const [one, two] = runInTurns([1, 2].map((threads) => ({ turns, run: () => runOn(path(), threads) })));
  const speedup = ratio(one.seconds, two.seconds);
  const serial = speedup.map(serialShare);
  printRow(
    name,
    [one.seconds, two.seconds, two.megabytes, serial, serial.map((share) => speedupOn(16, share))],
    NAME_WIDTH,
  );
  if (hasTarget) speedups.push([name, speedup]);
}
for (const [name, speedup] of speedups) checkTarget(`${name}, times as fast on two threads`, speedup, { atLeast: 1.6 });
