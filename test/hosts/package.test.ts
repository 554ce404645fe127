// The package as npm delivers it.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { plantedSentences, topicOf } from "../embeddings/corpora.js";
import { temporaryFolder } from "../support/helpers.js";
import { DENO, INSTALLED, runCommand, TSC, tool, toolsFor, USER_FOLDER, userSubfolder } from "./support.js";

const manifest = JSON.parse(readFileSync(join(INSTALLED, "package.json"), "utf8"));
const tarball = join(USER_FOLDER, `ndwasm-${manifest.version}.tgz`);

const pathsIn = (value) => (typeof value === "string" ? [value] : Object.values(value).flatMap(pathsIn));

test("the tarball has every file that its manifest names, and no source or test", () => {
  const named = pathsIn([
    manifest.exports,
    manifest.imports["#built-host"],
    manifest.types,
    manifest.typesVersions,
    manifest.bin,
  ]);
  const paths = [...named.map((path) => path.replace("*", "ndwasm")), "LICENSE"];
  expect(paths.filter((path) => !existsSync(join(INSTALLED, path)))).toEqual([]);
  expect("CHANGELOG.md CONTRIBUTING.md LICENSE README.md dist docs examples package.json".split(" ")).toEqual(
    expect.arrayContaining(readdirSync(INSTALLED)),
  );
  expect(readFileSync(join(INSTALLED, "dist/LICENSES.txt"), "utf8")).toMatch(/# fflate.*Copyright.*# pbf.*Copyright/s);
});

test("installing runs no script", () => {
  const { packages } = JSON.parse(readFileSync(join(USER_FOLDER, "package-lock.json"), "utf8"));
  expect(packages).toHaveProperty(["node_modules/ndwasm"]);
  expect(Object.keys(packages).filter((path) => packages[path].hasInstallScript)).toEqual([]);
});

/** Trains with the command, and searches the result with the library. */
async function expectMainJobToWork(folder) {
  const sentences = plantedSentences(2000);
  const [word] = sentences[0].split(" ");
  const corpus = join(userSubfolder({ "corpus.txt": sentences.join("\n") }), "corpus.txt");
  const npx = (...words) => runCommand("npx", ["--offline", "--no", "--", "ndwasm", ...words], folder);
  expect((await npx("--version")).stdout).toBe(`${manifest.version}\n`);
  await npx("train", corpus, "-o", "vectors.bin", "--dim", "16", "--sample", "0");
  const search = `import { loadVectors } from "ndwasm/embeddings";
    console.log((await loadVectors("vectors.bin")).similar("${word}")[0].key);`;
  const { stdout } = await runCommand(process.execPath, ["--input-type=module", "--eval", search], folder);
  expect(topicOf(stdout.trim())).toBe(topicOf(word));
}

test("installed from the tarball, it trains by npx and searches by import", () => expectMainJobToWork(userSubfolder()));

test("installed from a git URL, it does the same", { tags: "slow", timeout: 900_000 }, async () => {
  const folder = temporaryFolder();
  const url = `git+${pathToFileURL(resolve("."))}#${(await runCommand("git", ["rev-parse", "HEAD"], ".")).stdout.trim()}`;
  // This one program needs the whole environment, to reach the registry.
  await promisify(execFile)("npm", ["install", "--prefix", folder, "--prefer-offline", "--no-audit", url], {
    cwd: folder,
  });
  await expectMainJobToWork(folder);
});

test.for([
  ["Node", process.execPath, []],
  ["Deno", DENO, ["run", "--allow-read"]],
])("on %s, import and require give the same exports, and one runtime", async ([, command, flags]) => {
  const program = `
    import { deepStrictEqual } from "node:assert";
    import { createRequire } from "node:module";
    import * as nd from "ndwasm";
    import * as embeddings from "ndwasm/embeddings";
    import * as nn from "ndwasm/nn";
    import * as onnx from "ndwasm/onnx";
    const require = createRequire(import.meta.url);
    for (const [path, imported] of Object.entries({ "": nd, "/embeddings": embeddings, "/nn": nn, "/onnx": onnx })) {
      deepStrictEqual(Object.keys(require("ndwasm" + path)), Object.keys(imported));
    }
    const a = require("ndwasm").zeros([1024]);
    console.log(nd.memory().usedBytes >= 8192, a instanceof nd.NDArray, nd.sum(a).item());`;
  const output = await runCommand(command, [...flags, "main.js"], userSubfolder({ "main.js": program }));
  expect(output).toEqual({ stdout: "true true 0\n", stderr: "" });
});

test("Jest needs no configuration to require the package, whose entry points share one runtime", async () => {
  const spec = `
    const nd = require("ndwasm");
    const { train } = require("ndwasm/embeddings");
    test("threads, training and files", async () => {
      await (${toolsFor})(nd).startThreads(2);
      const ones = nd.ones([300, 300]);
      expect([nd.max(nd.matmul(ones, ones)).item(), nd.info().workers]).toEqual([300, 1]);
      const { vectors } = await train(Array(200).fill("a b c"), { dim: 4 });
      await nd.save("vectors.npy", vectors.matrix);
      expect((await nd.load("vectors.npy")).toArray()).toEqual(vectors.matrix.toArray());
      await expect(require("ndwasm/onnx").loadOnnx(new Uint8Array(1))).rejects.toThrow(nd.NdError);
    }, 60_000);
    test("methods, only once they are loaded", () => {
      expect(nd.zeros([1]).abs).toBeUndefined();
      require("ndwasm/methods");
      expect(nd.array([[1, -2], [-3, 4]]).abs().add(1).sum({ axis: 0 }).toArray()).toEqual([6, 8]);
    });`;
  const folder = userSubfolder({ "package.json": "{}", "app.test.js": spec });
  const { stderr } = await runCommand(tool("jest"), ["--no-cache"], folder);
  expect(stderr).toMatch(/Tests: +2 passed, 2 total/);
});

test("importing starts nothing and defines no global, and each module is compiled at its first use", async () => {
  const program = `
    import threads from "node:worker_threads";
    const started = [];
    const watch = (owner, name) => {
      const construct = (target, values) => (started.push(name), new target(...values));
      owner[name] = new Proxy(owner[name], { construct });
    };
    for (const name of ["Module", "Memory", "Instance"]) watch(WebAssembly, name);
    watch(threads, "Worker");
    const globals = Reflect.ownKeys(globalThis);
    const [nd] = await Promise.all([import("ndwasm"), import("ndwasm/embeddings"), import("ndwasm/onnx")]);
    nd.configure({ threads: 2 });
    const imported = [...started, ...Reflect.ownKeys(globalThis).filter((key) => !globals.includes(key))];
    nd.zeros([2]);
    const small = [...started];
    nd.zeros([1 << 20]);
    const large = started.splice(0).slice(small.length);
    for (const size of [2, 3]) nd.matmul(nd.zeros([size]), nd.zeros([size]));
    console.log(JSON.stringify({ imported, small, large, product: started }));`;
  const { stdout } = await runCommand(process.execPath, ["main.js"], userSubfolder({ "main.js": program }));
  expect(JSON.parse(stdout)).toEqual({
    imported: [],
    small: ["Module", "Memory", "Instance"],
    large: ["Worker"],
    product: ["Module", "Instance"],
  });
});

test("publint finds nothing to say", async () => {
  expect((await runCommand(tool("publint"), ["--strict", tarball])).stdout).toMatch(/All good/);
});

test("are-the-types-wrong finds no problem", { tags: "slow" }, async () => {
  expect((await runCommand(tool("attw"), [tarball])).stdout).toMatch(/No problems found/);
});

const TYPED = `
  import * as nd from "ndwasm";
  import { loadVectors } from "ndwasm/embeddings";
  import { loadOnnx } from "ndwasm/onnx";
  export async function main(): Promise<nd.NDArray> {
    using a: nd.NDArray = nd.zeros([2, 3], { dtype: "float32" });
    // @ts-expect-error
    a.astype("float128");
    new nd.Session(await loadOnnx("model.onnx")).run({ a });
    return nd.add((await loadVectors("vectors.bin")).matrix, a);
  }`;
const NODE_TYPES = ["--lib", "es2022", "--types", "node", "--typeRoots", resolve("node_modules/@types")];

test.for([
  ["node16, by import and by require", ["--module", "node16", ...NODE_TYPES, "typed.mts", "typed.cts"]],
  ["bundler", ["--module", "esnext", "--moduleResolution", "bundler", "--lib", "es2022,dom", "typed.mts"]],
])("the types are whole and catch a mistake under %s", async ([, flags]) => {
  const folder = userSubfolder({ "typed.mts": TYPED, "typed.cts": TYPED });
  const { stdout } = await runCommand(TSC, ["--noEmit", "--strict", "--target", "es2022", ...flags], folder);
  expect(stdout).toBe("");
});
