// The promises of docs/limits.md, tried with the first release itself, from the repository's history.
// test/io/released.test.ts and its kin open the files of version 1 that are kept.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { RELEASED_COMMIT, releasedBuild } from "../../../scripts/bench/versions.js";
import * as embeddings from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { plantedSentences } from "../../embeddings/corpora.js";
import install from "../../hosts/install.js";
import { DTYPES, scoped, temporaryFolder } from "../../support/helpers.js";

const importReleased = (name) => import(pathToFileURL(join(releasedBuild(), "node", name)).href);
const old = { ...(await importReleased("index.js")), ...(await importReleased("embeddings.js")) };

/** The release's files in a new folder, but with today's sources, build and tools in the place of its own. */
function checkOutRelease() {
  const folder = join(temporaryFolder(), "checkout");
  mkdirSync(folder);
  const input = execFileSync("git", ["archive", RELEASED_COMMIT], { maxBuffer: Infinity });
  execFileSync("tar", ["--extract"], { cwd: folder, input });
  for (const name of ["src", "dist", "node_modules", "../shared"]) {
    rmSync(join(folder, name), { recursive: true, force: true });
    symlinkSync(resolve(name), join(folder, name));
  }
  mkdirSync(join(folder, "build"));
  const buildSample = 'import("./scripts/build-sample.js").then(({ buildSample }) => buildSample())';
  execFileSync(process.execPath, ["--eval", buildSample], { cwd: folder });
  return folder;
}

// Its own tests run them, and check what they print and draw.
test("its examples and the samples of its README and manual work unchanged on today's package", () => {
  const folder = checkOutRelease();
  const provide = {};
  onTestFinished(install({ provide: (name, value) => Object.assign(provide, { [name]: value }) }));
  const include = ["manual", "examples", "playground"].map((name) => `test/hosts/${name}.test.ts`);
  const settings = {
    include,
    provide,
    testTimeout: 120_000,
    maxWorkers: 1,
    reporters: "json",
    outputFile: "report.json",
  };
  writeFileSync(join(folder, "vitest.config.js"), `export default ${JSON.stringify({ test: settings })};`);
  const { stderr } = spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", "run"], { cwd: folder });
  const { testResults } = JSON.parse(readFileSync(join(folder, "report.json"), "utf8"));
  const results = testResults.flatMap(({ assertionResults }) => assertionResults);
  const others = results.filter(({ status }) => status !== "passed");
  expect(others.map(({ title, status, failureMessages }) => `${title}: ${status} ${failureMessages}`)).toEqual([]);
  expect(results.length, String(stderr)).toBeGreaterThan(50);
});

const factsOf = (array) => [array.dtype, array.shape, array.toArray()];
const tableOf = ({ keys, matrix }) => [keys, factsOf(matrix)];

/** Of each dtype, in both orders, and with none or no axes. */
function oldArrays() {
  const values = old.array([
    [0, -0, 1.5],
    [Number.NaN, 255, 7],
  ]);
  const arrays = DTYPES.flatMap((dtype) => [values.astype(dtype), values.astype(dtype).copy({ order: "f" })]);
  return [...arrays, old.array(3), old.zeros([0, 2])];
}

test(
  "its arrays open whole, from JSON and from each format",
  scoped(() => {
    for (const array of oldArrays()) {
      const copies = [
        nd.fromProxy(JSON.parse(JSON.stringify(array))),
        ...["npy", "nd4j"].map((format) => nd.decode(old.encode(array, { format }))),
        ...[{}, { compress: true }, { format: "safetensors" }].map((how) => nd.decode(old.encodeAll({ array }, how))),
      ];
      expect(copies.map(factsOf)).toEqual(copies.map(() => factsOf(array)));
    }
  }),
);

test.for([false, true])("its stash opens whole, with compress: %s", (compress) => {
  const saved = old.stash(`compress: ${compress}`);
  const keys = [7, "7", "größe", "\ud800", "", "../x", "a/b", "arr_1", "__ndwasm_stash__", "k".repeat(70_000)];
  for (const [index, array] of oldArrays().entries()) saved.put(keys[index] ?? `key${index}`, array);
  using loaded = nd.decodeStash(old.encodeStash(saved, { compress }), nd.stash("loaded"));
  const entriesOf = (stash) => stash.keys().map((key) => [key, factsOf(stash.peek(key))]);
  expect(nd.scope(() => entriesOf(loaded))).toEqual(entriesOf(saved));
});

test(
  "its exported writes collapse to the same table",
  scoped(() => {
    const [theirs, ours] = [old, nd].map((one) => new one.AveragingProxy(one.ones([9, 4], { dtype: "float32" })));
    for (let write = 0; write < 20; write++) old.copyTo(theirs.writeable((write * 5) % 7, write % 3), write);
    ours.importWrites(JSON.parse(JSON.stringify(theirs.exportWrites())));
    for (const proxy of [theirs, ours]) proxy.collapseWrites();
    expect(factsOf(ours.table)).toEqual(factsOf(theirs.table));
  }),
);

// The tokenizer has since changed how it splits the last of these.
const SENTENCES = [...plantedSentences(200), "Größe don’t soft\u00adhyphen col·lecció"];
const DOCUMENTS = SENTENCES.map((text, tag) => ({ tag, text }));
const SETTINGS = { dim: 8, epochs: 3, minCount: 1, sample: 0 };
const RUNS = ["negative", "hierarchical"].flatMap((loss) => [
  ["train", SENTENCES, { loss, model: "skipgram", deterministic: true }],
  ["train", SENTENCES, { loss, model: "cbow", keepCase: true, tokenizer: "whitespace" }],
  ["trainDocuments", DOCUMENTS, { loss, model: "dbow" }],
  ["trainDocuments", DOCUMENTS, { loss, model: "dm", deterministic: true }],
]);

test.for(RUNS)("its model from %s opens whole, and its checkpoint resumes (%$)", async ([call, corpus, options]) => {
  const checkpoints = [];
  const theirs = await old[call](corpus, {
    ...SETTINGS,
    ...options,
    checkpoint: (bytes) => void checkpoints.push(bytes),
  });
  using ours = await embeddings.loadModel(theirs.encode());
  expect(ours.settings).toMatchObject(theirs.settings);
  expect(ours.losses).toEqual(theirs.losses);
  for (const name of options.model === "dbow"
    ? ["documents"]
    : call === "train"
      ? ["vectors"]
      : ["vectors", "documents"]) {
    expect(tableOf(ours[name])).toEqual(tableOf(theirs[name]));
    for (const format of ["text", "binary"]) {
      using vectors = await embeddings.loadVectors(old.encodeVectors(theirs[name], { format }));
      expect(tableOf(vectors)).toEqual(tableOf(theirs[name]));
    }
  }

  // Saved again, it has every table that it had.
  using again = nd.decodeAll(ours.encode());
  for (const [name, array] of old.decodeAll(theirs.encode())) {
    if (name !== "ndwasm_model") expect(factsOf(again.get(name)), name).toEqual(factsOf(array));
  }

  using resumed = await embeddings[call](corpus, { resume: checkpoints[0] });
  expect(resumed.losses[0]).toBe(theirs.losses[0]);
  expect(resumed.losses[2]).toBeCloseTo(theirs.losses[2], 1);
});
