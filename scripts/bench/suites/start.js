// The size of the script, and the time from import to a first result on each host.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { CHROMIUM_FLAGS, findProgram } from "../../browsers.js";
import { checkTarget, median, ROOT, round } from "../measure.js";

const RUNS = 15;
const BUDGET_MS = 30;
const DENO = join(ROOT, "node_modules/.bin/deno");
const SCRIPT = join(ROOT, "dist/ndwasm.min.js");

/** Runs on the host. `load` gives `nd`. */
async function firstResult(load) {
  const start = performance.now();
  const nd = await load();
  const loaded = performance.now();
  if (nd.add(nd.array([1, 2, 3]), 1).get(2) !== 4) throw new Error("the first result is wrong");
  return { importing: loaded - start, total: performance.now() - start };
}

function report(host, runs) {
  const totals = runs.map(({ total }) => total);
  const importing = round(median(runs.map((run) => run.importing)));
  console.log(
    `${host}: importing ${importing} ms; totals ${round(Math.min(...totals))} to ${round(Math.max(...totals))}`,
  );
  checkTarget(`ms from import to a first result, ${host}`, median(totals), { atMost: BUDGET_MS });
}

/** Each run is a new process. */
function timeProcess(host, command, flags, folder) {
  const program = join(folder, "start.mjs");
  writeFileSync(
    program,
    `const times = await (${firstResult})(() => import("ndwasm"));
    console.log(JSON.stringify(times));`,
  );
  const run = () => JSON.parse(execFileSync(command, [...flags, program], { cwd: folder }));
  report(host, Array.from({ length: RUNS }, run));
}

function addScript(src) {
  return new Promise((resolve, reject) => {
    const events = { onload: () => resolve(globalThis.nd), onerror: reject };
    document.head.append(Object.assign(document.createElement("script"), { src }, events));
  });
}

/** Each run has a new profile and a new renderer, which is given time to finish its own start. */
async function timePage(folder) {
  const blank = join(folder, "blank.html");
  writeFileSync(blank, "<!doctype html>");
  const executablePath = findProgram("chromium");
  if (!executablePath) throw new Error("no chromium on PATH");
  const browser = await chromium.launch({ executablePath, args: CHROMIUM_FLAGS });
  const runs = [];
  try {
    while (runs.length < RUNS) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(blank).href);
      await page.waitForTimeout(1000);
      runs.push(
        await page.evaluate(`(${firstResult})(() => (${addScript})(${JSON.stringify(pathToFileURL(SCRIPT))}))`),
      );
      await page.close();
    }
  } finally {
    await browser.close();
  }
  report("Chromium", runs);
}

const CASES = {
  size: () => checkTarget("kB of the script, gzipped", gzipSync(readFileSync(SCRIPT)).length / 1000, { atMost: 200 }),
  node: (folder) => timeProcess("Node", process.execPath, [], folder),
  deno(folder) {
    timeProcess("Deno", DENO, ["run"], folder);
    timeProcess("Deno without its code cache", DENO, ["run", "--no-code-cache"], folder);
  },
  chromium: timePage,
};

const filters = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "ndwasm-start-"));
try {
  // Deno treats an installed package differently from a program's own files.
  for (const name of ["package.json", "dist"])
    cpSync(join(ROOT, name), join(folder, "node_modules/ndwasm", name), { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { ndwasm: "*" } }));
  for (const [name, run] of Object.entries(CASES))
    if (filters.length === 0 || filters.includes(name)) await run(folder);
} finally {
  rmSync(folder, { recursive: true });
}
