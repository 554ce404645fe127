// Apps that a bundler builds for the browser, with nothing configured but where the app is.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { model } from "../onnx/models.js";
import { ISOLATION, inChromium, serve, writePage } from "./pages.js";
import { runCommand, SCRIPT, toolsFor, USER_FOLDER, userSubfolder } from "./support.js";

const WHOLE_APP = `
  import * as nd from "ndwasm";
  import { train } from "ndwasm/embeddings";
  import { loadOnnx } from "ndwasm/onnx";
  globalThis.result = (async () => {
    await (${toolsFor})(nd).startThreads(2);
    const { vectors } = await train(Array(200).fill("a b c"), { dim: 4 });
    const session = new nd.Session(await loadOnnx(Uint8Array.of(${model({ nodes: ["y = Neg x"] })})));
    const { y } = session.run({ x: nd.full([1 << 20], 1, { dtype: "float32" }) });
    const unzipped = nd.decodeAll(nd.encodeAll({ y }, { compress: true })).get("y");
    return { workers: nd.info().workers, shape: nd.abs(vectors.matrix).shape, sum: nd.sum(unzipped).item() };
  })();`;

const ARRAYS_APP = `import * as nd from "ndwasm"; console.log(nd.matmul(nd.eye(2), nd.ones([2])).toArray());`;

/** Text that a minifier keeps, from the ONNX loader and from the trainer. */
const ONNX_AND_EMBEDDINGS = ["DynamicQuantizeLinear", "protobuf", "skipgram", "segmenter"];

const scriptsIn = (folder) => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".js"));

/** Each builds `folder`/main.js into `folder`/dist. */
const BUNDLERS = {
  async esbuild(folder) {
    const { build } = await import("esbuild");
    const { warnings } = await build({ absWorkingDir: folder, entryPoints: ["main.js"], bundle: true, outdir: "dist" });
    expect(warnings).toEqual([]);
  },
  async vite(root) {
    const { build } = await import("vite");
    await build({ root, configFile: false, logLevel: "error" });
  },
  async webpack(context) {
    const { default: webpack } = await import("webpack");
    const options = { context, mode: "production", entry: "./main.js", output: { path: join(context, "dist") } };
    expect((await promisify(webpack)(options)).toJson("errors-only").errors).toEqual([]);
  },
};

describe.for(Object.keys(BUNDLERS))("%s", (bundler) => {
  async function bundle(app) {
    const folder = userSubfolder({ "main.js": app, "index.html": '<script type="module" src="main.js"></script>' });
    await BUNDLERS[bundler](folder);
    const output = join(folder, "dist");
    expect(readdirSync(output, { recursive: true }).filter((name) => /\.(js|wasm)$/.test(name))).toHaveLength(1);
    return { output, script: scriptsIn(output)[0] };
  }

  test("bundles every entry point into one file, which runs on two threads", async (context) => {
    const { output, script } = await bundle(WHOLE_APP);
    const { origin } = await serve(context, output, ISOLATION);
    const name = writePage(output, `<script type="module" src="${script}"></script>`);
    const result = await inChromium(context, `${origin}/${name}`, (page) => page.evaluate("result"));
    expect(result).toEqual({ workers: 1, shape: [3, 4], sum: -(1 << 20) });
  });

  test("keeps the methods in an app that imports them, and only there", async (context) => {
    const app = `import { array } from "ndwasm"; globalThis.result = array([1, -2]).abs?.().add(1).sum().item();`;
    const [bare, whole] = await Promise.all([bundle(app), bundle(`import "ndwasm/methods"; ${app}`)]);
    const hasSolvers = ({ output, script }) => readFileSync(join(output, script), "utf8").includes("lstsq");
    expect([bare, whole].map(hasSolvers)).toEqual([false, true]);
    const { origin } = await serve(context, whole.output, ISOLATION);
    const name = writePage(whole.output, `<script type="module" src="${whole.script}"></script>`);
    expect(await inChromium(context, `${origin}/${name}`, (page) => page.evaluate("result"))).toBe(5);
  });

  test("leaves ONNX and embeddings out of an app that uses only arrays", async () => {
    const { output, script } = await bundle(ARRAYS_APP);
    const found = (path) => {
      const code = readFileSync(path, "utf8");
      return ONNX_AND_EMBEDDINGS.filter((mark) => code.includes(mark));
    };
    expect(found(join(USER_FOLDER, SCRIPT))).toEqual(ONNX_AND_EMBEDDINGS);
    expect(found(join(output, script))).toEqual([]);
  });
});

/** Minified and gzipped, in bytes: what an app loads at once, and each chunk that it imports only when it needs it. */
async function sizesOf(contents) {
  const { build } = await import("esbuild");
  const options = {
    bundle: true,
    minify: true,
    format: "esm",
    splitting: true,
    outdir: "app",
    metafile: true,
    write: false,
  };
  const { outputFiles, metafile } = await build({ stdin: { contents, resolveDir: USER_FOLDER }, ...options });
  const first = new Set(["app/stdin.js"]);
  for (const path of first) {
    for (const { kind, path: next } of metafile.outputs[path].imports) if (kind === "import-statement") first.add(next);
  }
  const sizeOf = (path) => gzipSync(outputFiles.find((file) => file.path.endsWith(path)).contents).length;
  const later = Object.keys(metafile.outputs).filter((path) => !first.has(path));
  return { first: [...first].reduce((sum, path) => sum + sizeOf(path), 0), later: later.map(sizeOf) };
}

test.for([
  ["NdError", 3, 0, 'export { NdError } from "ndwasm";'],
  ["a few array functions", 50, 0, 'export { array, multiply, matmul, scope } from "ndwasm";'],
  ["sessions and ONNX", 220, 120, 'export { array, Session } from "ndwasm"; export { loadOnnx } from "ndwasm/onnx";'],
])("an app that imports %s loads at most %i kB at once, and %i kB on demand", async ([, first, later, contents]) => {
  const sizes = await sizesOf(contents);
  expect(sizes.first).toBeLessThanOrEqual(first * 1000);
  expect(sizes.later.reduce((sum, size) => sum + size, 0)).toBeLessThanOrEqual(later * 1000);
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
