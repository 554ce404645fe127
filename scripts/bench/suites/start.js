// The sizes of the scripts and of three apps, and the time from import to a first result on each host.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { choose, DIST, ROOT } from "../measure.js";
import { launchChromium } from "../pages.js";
import { checkTarget, round, show } from "../report.js";
import { byField } from "../statistics.js";

const RUNS = 15;
const DENO = join(ROOT, "node_modules/.bin/deno");
const SCRIPTS = ["ndwasm.min.js", "ndwasm.core.min.js"];
/** What each app imports, and its limit in kB. */
const APPS = [
  { imports: { ndwasm: "NdError" }, atMost: 3 },
  { imports: { ndwasm: "array, multiply, matmul, scope" }, atMost: 50 },
  { imports: { ndwasm: "array, Session", "ndwasm/onnx": "loadOnnx" }, atMost: 220 },
];
const TIMED_APP = APPS[1];

/** The path of an app as esbuild bundles and minifies it. It exports what it imports, so that none of that is dropped. */
function bundle({ imports }, folder, options) {
  const contents = Object.entries(imports)
    .map(([entry, names]) => `export { ${names} } from "${entry}";`)
    .join("\n");
  const outfile = join(folder, options.format === "iife" ? "app.js" : "app.mjs");
  buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    minify: true,
    format: "esm",
    outfile,
    ...options,
  });
  return outfile;
}

function reportSizes(folder) {
  const kilobytes = (path) => gzipSync(readFileSync(path)).length / 1000;
  for (const script of SCRIPTS) console.log(`${script}: ${round(kilobytes(join(DIST, script)))} kB gzipped`);
  for (const app of APPS) {
    const label = `kB gzipped of an app with ${Object.values(app.imports).join(", ")}`;
    checkTarget(label, kilobytes(bundle(app, folder, { platform: "browser" })), { atMost: app.atMost });
  }
}

/** Runs on the host. `load` gives `nd`. */
async function firstResult(load) {
  const start = performance.now();
  const { array, multiply, matmul, scope } = await load();
  const loaded = performance.now();
  const corner = scope(() => {
    const a = array([
      [1, 2],
      [3, 4],
    ]);
    return matmul(multiply(a, 2), a).get([1, 1]);
  });
  if (corner !== 44) throw new Error("the first result is wrong");
  return { importing: loaded - start, total: performance.now() - start };
}

function report(host, runs, atMost) {
  const { total, importing } = byField(runs);
  console.log(`${host}: ${show(total)} ms to a first result, of which importing ${show(importing)}`);
  if (atMost) checkTarget(`ms from import to a first result, ${host}`, total, { atMost });
}

/** Each run is a new process. */
function timeProcess(command, flags, folder, specifier = "ndwasm") {
  const program = join(folder, "start.mjs");
  writeFileSync(
    program,
    `const times = await (${firstResult})(() => import(${JSON.stringify(specifier)}));
    console.log(JSON.stringify(times));`,
  );
  return Array.from({ length: RUNS }, () => JSON.parse(execFileSync(command, [...flags, program], { cwd: folder })));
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
  const script = bundle(TIMED_APP, folder, { format: "iife", globalName: "nd" });
  const browser = await launchChromium();
  const runs = [];
  try {
    while (runs.length < RUNS) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(blank).href);
      await page.waitForTimeout(1000);
      runs.push(
        await page.evaluate(`(${firstResult})(() => (${addScript})(${JSON.stringify(pathToFileURL(script))}))`),
      );
      await page.close();
    }
  } finally {
    await browser.close();
  }
  return runs;
}

const CASES = [
  { name: "size", run: reportSizes },
  {
    name: "node",
    run(folder) {
      const app = pathToFileURL(bundle(TIMED_APP, folder, { platform: "node" }));
      report("Node, bundled", timeProcess(process.execPath, [], folder, app), 20);
      report("Node, unbundled", timeProcess(process.execPath, [], folder));
    },
  },
  {
    name: "deno",
    run(folder) {
      report("Deno, unbundled", timeProcess(DENO, ["run"], folder));
      report("Deno without its code cache", timeProcess(DENO, ["run", "--no-code-cache"], folder));
    },
  },
  { name: "chromium", run: async (folder) => report("Chromium, bundled", await timePage(folder), 30) },
];

const folder = mkdtempSync(join(tmpdir(), "ndwasm-start-"));
try {
  // Deno treats an installed package differently from a program's own files.
  for (const name of ["package.json", "dist"])
    cpSync(join(ROOT, name), join(folder, "node_modules/ndwasm", name), { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { ndwasm: "*" } }));
  for (const { run } of choose(CASES)) await run(folder);
} finally {
  rmSync(folder, { recursive: true });
}
