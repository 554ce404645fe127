// npm run bench [-- SUITE [FILTER...]]: runs every suite in suites/, or one, each in a process of its own.
// npm run bench -- chart: draws the README's chart from the latest results.
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { keepHeadlines, writeChart } from "./chart.js";
import { cachePath } from "./measure.js";
import { nodeAt } from "./versions.js";

/** On an older Node the suites run in this one, unless NDWASM_NODE names the program to measure. */
const CURRENT_NODE = 26;
const FOLDER = join(import.meta.dirname, "suites");
const SUITES = readdirSync(FOLDER).map((name) => name.replace(/\.js$/, ""));
const EVERY_RUN = [...SUITES.map((suite) => [suite]), ["arrays", "chromium"], ["arrays", "firefox"]];

/** What a suite recorded, and whether it ran to its end. */
function runSuite(node, [suite, ...filters]) {
  const name = [suite, ...filters].join(" ");
  console.log(`\n== ${name}`);
  const path = cachePath(`record-${process.pid}.jsonl`);
  writeFileSync(path, "");
  const start = performance.now();
  const env = { ...process.env, NDWASM_BENCH_RECORD: path };
  const { status } = spawnSync(node, [join(FOLDER, `${suite}.js`), ...filters], { stdio: "inherit", env });
  const records = (readFileSync(path, "utf8").match(/.+/g) ?? []).map((line) => JSON.parse(line));
  rmSync(path);
  return { name, records, hasFailed: status !== 0, seconds: (performance.now() - start) / 1000 };
}

function printSummary(results) {
  console.log("\n== summary");
  for (const { name, records, hasFailed, seconds } of results) {
    const [met, ties, missed] = ["met", "tie", "MISSED"].map((kind) =>
      records.filter(({ verdict }) => verdict === kind),
    );
    const counts = `${met.length} met, ${ties.length} tied, ${missed.length} missed, in ${Math.round(seconds)} s`;
    console.log(`${name}: ${counts}${hasFailed ? "; FAILED" : ""}`);
    for (const { line } of missed) console.log(`  ${line}`);
  }
}

function runSuites(runs) {
  const node = process.env.NDWASM_NODE ?? nodeAt(Math.max(CURRENT_NODE, Number.parseInt(process.versions.node, 10)));
  const version = execFileSync(node, ["--print", "process.versions.node"], { encoding: "utf8" }).trim();
  const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${version}`;
  console.log(machine);
  const results = runs.map((run) => {
    const result = runSuite(node, run);
    keepHeadlines(
      result.records.filter(({ headline }) => headline),
      machine,
    );
    return result;
  });
  if (results.length > 1) printSummary(results);
  if (results.some(({ hasFailed }) => hasFailed)) process.exitCode = 1;
}

const words = process.argv.slice(2);
if (words.length === 0) runSuites(EVERY_RUN);
else if (words[0] === "chart") writeChart();
else if (SUITES.includes(words[0])) runSuites([words]);
else throw new Error(`no suite "${words[0]}"; the suites are ${SUITES.join(", ")}`);
