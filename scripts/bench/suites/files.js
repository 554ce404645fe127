// Loading large files, beside a plain read, gensim and Papa Parse. Every load is the first in a fresh process, from a
// file that the system has cached, and leaves out the time to start and to import.
// Arguments choose among "npy", "binary", "text", "csv" and "short-csv"; "ours" leaves out the peers.
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cachePath, checkTarget, median, python, round, timeCommand } from "../measure.js";

const LOAD = resolve(import.meta.dirname, "../files/load.js");
const PEERS = resolve(import.meta.dirname, "../files/peers.py");
const TABLES = resolve(import.meta.dirname, "../files/tables.js");
const SPARE_MEGABYTES = 150;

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
  peerRounds: 3,
  check: (speedup) => checkTarget("time over the parser's", 1 / speedup, { atMost: 1.2 }),
  checkMemory: (peak, size) =>
    checkTarget("peak MB beyond twice the arrays", peak - (size * 16) / 1e6, { atMost: 100 }),
});

/** `check` is given the time of the quickest peer over ours. */
const CASES = {
  npy: {
    title: "400 MB .npy",
    file: "matrix.npy",
    ours: inNode("load"),
    peers: { readFileSync: inNode("readFileSync"), readFile: inNode("readFile") },
    peerRounds: 3,
    check: (speedup) => checkTarget("time over a plain read's", 1 / speedup, { atMost: 1.5 }),
  },
  binary: {
    title: "400,000 × 100 vectors, binary",
    file: "vectors.bin",
    ours: inNode("loadVectors"),
    peers: { gensim },
    peerRounds: 3,
    check: (speedup) => checkTarget("speed over gensim's", speedup, { atLeast: 2 }),
  },
  text: {
    title: "400,000 × 100 vectors, text",
    file: "vectors.txt",
    ours: inNode("loadVectors"),
    peers: { gensim },
    peerRounds: 1,
    check: (speedup) => checkTarget("speed over gensim's", speedup, { atLeast: 3 }),
  },
  csv: csvCase("100 MB CSV, of numbers in full", "full.csv", "makeFull"),
  "short-csv": csvCase("100 MB CSV, of numbers with two decimals", "short.csv", "makeShort"),
};

const makeInPython = (path) => timeCommand(python(), [PEERS, "make", path]);
const checkSpare = (peak, size) =>
  checkTarget("peak MB beyond the array", peak - (size * 4) / 1e6, { atMost: SPARE_MEGABYTES });

function inputOf(file, make) {
  const path = cachePath(`files-${file}`);
  if (!existsSync(path)) make(path);
  readFileSync(path);
  return path;
}

function runCase(
  { title, file, ours, peers, peerRounds, check, make = makeInPython, checkMemory = checkSpare },
  withPeers,
) {
  const path = inputOf(file, make);
  const runs = new Map();
  let agreed;
  for (let turn = 0; turn < 3; turn++) {
    for (const [name, run] of Object.entries({ ndwasm: ours, ...(withPeers && turn < peerRounds && peers) })) {
      const { megabytes, output } = run(path);
      const { seconds, ...loaded } = JSON.parse(output);
      agreed ??= loaded;
      if (!isDeepStrictEqual(loaded, agreed)) throw new Error(`${title}: ${name} loaded other values: ${output}`);
      runs.set(name, [...(runs.get(name) ?? []), { seconds, megabytes }]);
    }
  }
  console.log(`\n${title}`);
  const [own, ...others] = [...runs].map(([name, all]) => {
    const seconds = median(all.map((one) => one.seconds));
    const megabytes = Math.max(...all.map((one) => one.megabytes));
    console.log(`  ${name.padEnd(12)} ${round(seconds)} s, peak ${round(megabytes)} MB`);
    return { seconds, megabytes };
  });
  if (withPeers) check(Math.min(...others.map(({ seconds }) => seconds)) / own.seconds);
  checkMemory(own.megabytes, agreed.size);
}

const words = process.argv.slice(2);
const chosen = Object.keys(CASES).filter((name) => words.includes(name));
for (const name of chosen.length > 0 ? chosen : Object.keys(CASES)) runCase(CASES[name], !words.includes("ours"));
