// Builds dist/. docs/importing.md says which form each kind of import gets.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { buildFormulas } from "./build-formulas.js";
import { buildKernels } from "./build-kernels.js";
import { buildMethods } from "./build-methods.js";
import { buildReference } from "./build-reference.js";
import { buildSample } from "./build-sample.js";
import { annotateDefinitions } from "./purity.js";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
/** The source of each entry point in the manifest: src/NAME/index.ts for "ndwasm/NAME". */
const ENTRY_POINTS = Object.fromEntries([
  ["index", "src/index.ts"],
  ...Object.keys(manifest.exports).flatMap((path) =>
    /^\.\/\w+$/.test(path) ? [[basename(path), `src/${basename(path)}/index.ts`]] : [],
  ),
]);
/** "ndwasm/cluster" talks to Redis, which a page cannot. */
const { cluster: _, ...PORTABLE_ENTRY_POINTS } = ENTRY_POINTS;
const PEERS = Object.keys(manifest.peerDependencies);
const SCRIPTS = { "ndwasm.min": "src/script.ts", "ndwasm.core.min": "src/index.ts" };
const HOSTS = { "host-node": "src/platform/node.ts", "host-browser": "src/platform/browser.ts" };
/** A few functions of each are bundled: loading them whole is slow, and a page cannot import a package by name. */
const BUNDLED = ["fflate", "pbf", "papaparse"];

const common = {
  bundle: true,
  target: "es2022",
  inject: ["src/platform/dispose-symbol.ts"],
  // Its build for Node differs only in loading worker threads.
  alias: { fflate: "fflate/browser", papaparse: "./build/papaparse.js" },
  define: {},
};
// Names are kept for stack traces, and lines are cut because a host prints the whole line of an uncaught error.
const compact = { ...common, minifyWhitespace: true, minifySyntax: true, lineLimit: 120 };
// Splitting puts the runtime in a chunk of its own, so that every entry point shares one memory.
const split = { format: "esm", splitting: true };

/** As an ES module. One CommonJS file in a bundle would make esbuild wrap the injected file, and every use of it. */
async function convertPapaParse() {
  const stdin = { contents: 'export { default } from "papaparse/papaparse.min.js";', resolveDir: "." };
  // It would hand itself to a page's AMD loader, and not to the bundle.
  const define = { define: "undefined" };
  const { outputFiles } = await build({ stdin, define, bundle: true, format: "esm", write: false });
  // Its workers, which are never started here, are set up by a string that package linters take for CommonJS.
  writeFileSync("build/papaparse.js", outputFiles[0].text.replace("global.IS_PAPA_WORKER=", "self.IS_PAPA_WORKER="));
}

/** For hosts that load the files as they are, and pay for each one. */
async function buildForHosts() {
  // Node always reads UTF-8, and parses the kernels' bytes faster without escapes.
  const node = { platform: "node", charset: "utf8", external: ["commander", ...PEERS] };
  await build({ ...compact, ...split, ...node, entryPoints: ENTRY_POINTS, outdir: "dist/node" });
  // Each command loads only its own code. In the library's build, those cuts would add half again to the files of an import.
  const command = { entryPoints: { cli: "src/cli/main.ts" }, chunkNames: "cli/[name]-[hash]" };
  await build({ ...compact, ...split, ...node, ...command, outdir: "dist/node" });
  chmodSync("dist/node/cli.js", 0o755);
  const browser = { platform: "browser", entryPoints: PORTABLE_ENTRY_POINTS };
  await build({ ...compact, ...split, ...browser, outdir: "dist/browser" });
}

/** A file for each source file, since a bundler drops an unused file whole but cannot always drop a statement. */
async function buildForBundlers() {
  // The app's bundler picks the host, by the manifest's "imports".
  const host = { alias: { ...common.alias, "#host": "#built-host" }, external: ["#built-host"] };
  const options = { ...common, ...split, ...host, outdir: "dist/bundler", write: false };
  const published = { ...PORTABLE_ENTRY_POINTS, ...HOSTS };
  const { metafile } = await build({ ...options, entryPoints: published, metafile: true });
  // Making each source an entry point gives it a chunk of its own. Those entry points are then left out, but for the
  // ones that `import()` names.
  const lazy = Object.values(metafile.outputs).map(({ entryPoint }) => entryPoint);
  const nameOf = (path, index) =>
    lazy.includes(path) ? `lazy-${path.split(/[/.]/).slice(1, 3).join("-")}` : `unpublished-${index}`;
  const sources = Object.keys(metafile.inputs).filter(
    (path) => /^(src|build)\//.test(path) && !Object.values(published).includes(path),
  );
  const unpublished = Object.fromEntries(sources.map((path, index) => [nameOf(path, index), path]));
  const { outputFiles } = await build({ ...options, entryPoints: { ...unpublished, ...published } });
  mkdirSync(options.outdir);
  for (const { path, text } of outputFiles) {
    if (basename(path).startsWith("unpublished")) continue;
    // No chunk has a side effect, so none need be imported for that alone.
    writeFileSync(path, annotateDefinitions(text.replaceAll(/^import "[^"]+";\n/gm, "")));
  }
}

const hasDefault = (source) => /^export default /m.test(readFileSync(source, "utf8"));

/** For a `require` that cannot load ES modules, such as Jest's. One file holds all, so that there is one runtime. */
async function buildCommonJs() {
  const entries = Object.entries(ENTRY_POINTS);
  // An entry point runs only once it is required, since "ndwasm/methods" has an effect.
  const contents = entries.map(([name, source]) => `export const ${name} = () => require("./${source}");`).join("\n");
  const stdin = { contents, resolveDir: "." };
  const node = { platform: "node", format: "cjs", external: PEERS };
  await build({ ...compact, ...node, stdin, outfile: "dist/commonjs/all.cjs" });
  for (const [name, source] of entries) {
    // Deno can require ES modules, but its older versions do not say so by the "module-sync" condition.
    const value = `"Deno" in globalThis ? require("../node/${name}.js") : { ...require("./all.cjs").${name}() }`;
    // Tools find a default export only if it is written out.
    const withDefault = `const entry = ${value};\nexports.__esModule = true;\nexports.default = Object.assign(exports, entry).default;\n`;
    writeFileSync(`dist/commonjs/${name}.cjs`, hasDefault(source) ? withDefault : `module.exports = ${value};\n`);
  }
}

async function buildClassicScripts() {
  const js = `/*! ${manifest.name} ${manifest.version}, MIT, with parts of ${BUNDLED.join(", ")}: see LICENSES.txt */`;
  const options = { platform: "browser", format: "iife", globalName: "nd", minify: true, banner: { js } };
  const { outputFiles } = await build({ ...common, ...options, entryPoints: SCRIPTS, outdir: "dist", write: false });
  // A page may have any charset. esbuild escapes all but the letters in regular expressions.
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  for (const { path, text } of outputFiles) writeFileSync(path, text.replaceAll(/[\u0080-\uffff]/g, escaped));
}

/** `import` gets the CommonJS types too, so that an array has one type however it was made. */
function buildTypes() {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
  writeFileSync("dist/types/package.json", '{ "type": "commonjs" }\n');
  mkdirSync("dist/node");
  for (const [name, source] of Object.entries(ENTRY_POINTS)) {
    const exported = hasDefault(source) ? ["*", "{ default }"] : ["*"];
    const lines = exported.map((names) => `export ${names} from "../types/${source.replace(/ts$/, "js")}";\n`);
    writeFileSync(`dist/node/${name}.d.ts`, lines.join(""));
  }
}

function collectLicenses() {
  const folders = { ndwasm: ".", ...Object.fromEntries(BUNDLED.map((name) => [name, `node_modules/${name}`])) };
  const texts = Object.entries(folders).map(([name, folder]) => `# ${name}\n\n${readFileSync(`${folder}/LICENSE`)}`);
  writeFileSync("dist/LICENSES.txt", texts.join("\n\n"));
}

await Promise.all([buildKernels(), buildFormulas()]);
buildSample();
await convertPapaParse();
rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
buildTypes();
common.define.METHOD_PLACES = JSON.stringify(JSON.stringify(buildMethods()));
await Promise.all([buildForHosts(), buildForBundlers(), buildCommonJs(), buildClassicScripts()]);
collectLicenses();
buildReference();
