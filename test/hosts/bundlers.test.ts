// Apps that a bundler builds for the browser, with nothing configured but where the app is.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { model } from "../onnx/models.js";
import { BUNDLERS, bundle } from "./bundlers.js";
import { ISOLATION, inChromium, serve, writePage } from "./pages.js";
import { runCommand, SCRIPT, toolsFor, USER_FOLDER, userSubfolder } from "./support.js";

/** BitCast is among the operators that are imported only when a model needs one. */
const WHOLE_APP = `
  import "ndwasm/methods";
  import * as nd from "ndwasm";
  import { train } from "ndwasm/embeddings";
  import { loadOnnx } from "ndwasm/onnx";
  globalThis.result = (async () => {
    await (${toolsFor})(nd).startThreads(2);
    const { vectors } = await train(Array(200).fill("a b c"), { dim: 4 });
    const session = new nd.Session(await loadOnnx(Uint8Array.of(${model({ opset: 26, nodes: ["n = Neg x", ["y = BitCast n", { to: 1 }]] })})));
    const { y } = session.run({ x: nd.full([1 << 20], 1, { dtype: "float32" }) });
    const unzipped = nd.decodeAll(nd.encodeAll({ y }, { compress: true })).get("y");
    return { workers: nd.info().workers, shape: nd.abs(vectors.matrix).shape, sum: unzipped.sum().item() };
  })();`;

const ARRAYS_APP = `import * as nd from "ndwasm"; console.log(nd.matmul(nd.eye(2), nd.ones([2])).toArray());`;

/** Text that a minifier keeps, from the ONNX loader, the trainer, and a function that only the methods bring in. */
const UNUSED = ["DynamicQuantizeLinear", "protobuf", "skipgram", "segmenter", "lstsq"];

const PAGE = '<script type="module" src="main.js"></script>';

describe.for(BUNDLERS)("%s", (bundler) => {
  test("bundles arrays, methods, training and ONNX into an app that runs on two threads", {
    tags: "slow",
  }, async (context) => {
    const folder = userSubfolder({ "main.js": WHOLE_APP });
    await bundle(bundler, folder);
    const output = join(folder, "dist");
    const { origin } = await serve(context, output, ISOLATION);
    const result = await inChromium(context, `${origin}/${writePage(output, PAGE)}`, (page) => page.evaluate("result"));
    expect(result).toEqual({ workers: 1, shape: [3, 4], sum: -(1 << 20) });
  });

  test("leaves ONNX, embeddings and the methods out of an app that uses only arrays, which is one file", async () => {
    const folder = userSubfolder({ "main.js": ARRAYS_APP });
    expect(await bundle(bundler, folder)).toEqual(["main.js"]);
    const found = (path) => {
      const code = readFileSync(path, "utf8");
      return UNUSED.filter((mark) => code.includes(mark));
    };
    expect(found(join(USER_FOLDER, SCRIPT))).toEqual(UNUSED);
    expect(found(join(folder, "dist/main.js"))).toEqual([]);
    // What is left has been through the minifier, and must still work.
    const printed = [];
    const console = { log: (value) => printed.push(JSON.stringify(value)) };
    const page = {
      console,
      navigator: { hardwareConcurrency: 1 },
      TextDecoder,
      TextEncoder,
      queueMicrotask,
      setTimeout,
    };
    runInNewContext(readFileSync(join(folder, "dist/main.js"), "utf8"), page);
    expect(printed).toEqual(["[1,1]"]);
  });
});

const ONNX_IMPORTS = 'export { array, Session } from "ndwasm"; export { loadOnnx } from "ndwasm/onnx";';

test.for([
  ["NdError", 3, 'export { NdError } from "ndwasm";'],
  ["a few array functions", 50, 'export { array, multiply, matmul, scope } from "ndwasm";'],
  ["sessions and ONNX, with every family of operators,", 310, ONNX_IMPORTS],
])("an app that imports %s is at most %i kB in one file, minified and gzipped", async ([, kilobytes, contents]) => {
  const { build } = await import("esbuild");
  const options = { bundle: true, minify: true, format: "esm", write: false };
  const { outputFiles } = await build({ stdin: { contents, resolveDir: USER_FOLDER }, ...options });
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThanOrEqual(kilobytes * 1000);
});

test("Vite leaves the rarer operators to later chunks, and an ONNX app starts with at most 220 kB", async () => {
  const { build } = await import("vite");
  const main = 'import * as used from "./used.js"; globalThis.used = used;';
  const root = userSubfolder({ "main.js": main, "used.js": ONNX_IMPORTS, "index.html": PAGE });
  const { output } = await build({ root, configFile: false, logLevel: "error", build: { write: false } });
  const first = new Set(output.filter(({ isEntry }) => isEntry));
  for (const { imports } of first) for (const chunk of output) if (imports.includes(chunk.fileName)) first.add(chunk);
  const bytes = [...first].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  expect(bytes).toBeLessThanOrEqual(220_000);
});

test("an app that is bundled for Node gets Node's threads, and one runtime by import and by require", async () => {
  const { build } = await import("esbuild");
  const app = `import * as nd from "ndwasm";
    await (${toolsFor})(nd).startThreads(2);
    console.log(nd.info().workers, require("ndwasm").sum(nd.ones([1 << 20])).item());`;
  const folder = userSubfolder({ "main.js": app });
  const options = { bundle: true, platform: "node", format: "esm", outfile: "app.mjs" };
  await build({ absWorkingDir: folder, entryPoints: ["main.js"], ...options });
  expect((await runCommand(process.execPath, ["app.mjs"], folder)).stdout).toBe(`1 ${1 << 20}\n`);
});

test("with no bundler, a page imports the browser modules as they are", async (context) => {
  const { origin } = await serve(context, USER_FOLDER, ISOLATION);
  const app = WHOLE_APP.replace(
    /"ndwasm\/?(\w*)"/g,
    (_, name) => `"/node_modules/ndwasm/dist/browser/${name || "index"}.js"`,
  );
  const name = writePage(USER_FOLDER, `<script type="module">${app}</script>`);
  expect(await inChromium(context, `${origin}/${name}`, (page) => page.evaluate("result"))).toMatchObject({
    workers: 1,
  });
});
