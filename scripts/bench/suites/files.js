// Loading large files, beside a plain read, gensim and Papa Parse. Every load is the first in a fresh process, from a
// file that the system has cached, and leaves out the time to start and to import.
// Arguments choose among "npy", "binary", "text", "csv" and "short-csv"; "ours" leaves out the peers.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cachePath, python, runInTurns, timeCommand } from "../measure.js";
import { checkTarget, printRow } from "../report.js";
import { difference, least, ratio } from "../statistics.js";

const LOAD = resolve(import.meta.dirname, "../files/load.js");
const PEERS = resolve(import.meta.dirname, "../files/peers.py");
const TABLES = resolve(import.meta.dirname, "../files/tables.js");
const SPARE_MEGABYTES = 150;
const TURNS = 5;
const NAME_WIDTH = 42;

const inNode = (loader) => (path) => timeCommand(process.execPath, [LOAD, loader, path]);
const gensim = (path) => timeCommand(python(), [PEERS, "gensim", path]);

const onTable = (task) => (path) => timeCommand(process.execPath, [TABLES, task, path]);

/** The peers are the parser that `loadCsv` uses, giving numbers in each of its two ways, and keeping none of them. */
const csvCase = (title, file, style) => ({
  title,
  file,
  make: onTable(style),
  ours: onTable("loadCsv"),
  peers: { "Papa, typed": onTable("dynamicTyping"), "Papa, Number": onTable("number") },
  check: (speedup) => checkTarget("time over the parser's", ratio(1, speedup), { atMost: 1.2 }),
  checkMemory: (peak, size) =>
    checkTarget("peak MB beyond twice the arrays", difference(peak, (size * 16) / 1e6), { atMost: 100 }),
});

/** `check` is given the time of the quickest peer over ours. */
const CASES = {
  npy: {
    title: "400 MB .npy",
    file: "matrix.npy",
    ours: inNode("load"),
    peers: { readFileSync: inNode("readFileSync"), readFile: inNode("readFile") },
    check: (speedup) => checkTarget("time over a plain read's", ratio(1, speedup), { atMost: 1.5 }),
  },
  binary: {
    title: "400,000 × 100 vectors, binary",
    file: "vectors.bin",
    ours: inNode("loadVectors"),
    peers: { gensim },
    check: (speedup) => checkTarget("speed over gensim's", speedup, { atLeast: 2 }),
  },
  text: {
    title: "400,000 × 100 vectors, text",
    file: "vectors.txt",
    ours: inNode("loadVectors"),
    peers: { gensim },
    peerTurns: 2,
    check: (speedup) => checkTarget("speed over gensim's", speedup, { atLeast: 3 }),
  },
  csv: csvCase("100 MB CSV, of numbers in full", "full.csv", "makeFull"),
  "short-csv": csvCase("100 MB CSV, of numbers with two decimals", "short.csv", "makeShort"),
};

const makeInPython = (path) => timeCommand(python(), [PEERS, "make", path]);
const checkSpare = (peak, size) =>
  checkTarget("peak MB beyond the array", difference(peak, (size * 4) / 1e6), { atMost: SPARE_MEGABYTES });

function inputOf(file, make) {
  const path = cachePath(`files-${file}`);
  if (!existsSync(path)) make(path);
  readFileSync(path);
  return path;
}

function runCase(
  { title, file, ours, peers, peerTurns = TURNS, check, make = makeInPython, checkMemory = checkSpare },
  withPeers,
) {
  const path = inputOf(file, make);
  let agreed;
  const timeLoad = (name, load) => {
    const { megabytes, output } = load(path);
    const { seconds, ...loaded } = JSON.parse(output);
    agreed ??= loaded;
    if (!isDeepStrictEqual(loaded, agreed)) throw new Error(`${title}: ${name} loaded other values: ${output}`);
    return { seconds, megabytes };
  };
  const loaders = Object.entries({ ndwasm: ours, ...(withPeers && peers) });
  const figures = runInTurns(
    loaders.map(([name, load]) => ({ turns: load === ours ? TURNS : peerTurns, run: () => timeLoad(name, load) })),
  );
  printRow(`\n${title}`, ["seconds", "peak MB"], NAME_WIDTH + 1);
  for (const [at, { seconds, megabytes }] of figures.entries())
    printRow(loaders[at][0], [seconds, megabytes], NAME_WIDTH);
  const [own, ...others] = figures;
  if (withPeers) check(ratio(least(others.map(({ seconds }) => seconds)), own.seconds));
  checkMemory(own.megabytes, agreed.size);
}

const words = process.argv.slice(2);
const chosen = Object.keys(CASES).filter((name) => words.includes(name));
for (const name of chosen.length > 0 ? chosen : Object.keys(CASES)) runCase(CASES[name], !words.includes("ours"));
