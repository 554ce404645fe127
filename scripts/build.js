// Builds dist/: ES modules for Node and Deno, ES modules for browsers, the classic script, and the types.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildKernels } from "./build-kernels.js";
import { buildSample } from "./build-sample.js";

const library = { index: "src/index.ts", embeddings: "src/embeddings/index.ts", onnx: "src/onnx/index.ts" };
const common = { bundle: true, target: "es2022", inject: ["src/platform/dispose-symbol.ts"] };
// Splitting puts the runtime in a chunk of its own, so that every entry point shares one memory.
const modules = { ...common, format: "esm", splitting: true, packages: "external" };

await buildKernels();
buildSample();
rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({ ...modules, platform: "node", entryPoints: { ...library, cli: "src/cli/main.ts" }, outdir: "dist/node" }),
  build({ ...modules, platform: "browser", entryPoints: library, outdir: "dist/browser" }),
  build({
    ...common,
    platform: "browser",
    format: "iife",
    globalName: "nd",
    minify: true,
    entryPoints: ["src/script.ts"],
    outfile: "dist/ndwasm.min.js",
  }),
]);
chmodSync("dist/node/cli.js", 0o755);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
