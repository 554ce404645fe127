// The installed command with a full disk, a closed pipe, or a signal in the middle of a save.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { plantedSentences } from "../embeddings/corpora.js";
import { model } from "../onnx/models.js";
import { temporaryFolder } from "../support/helpers.js";
import { runOnHost, USER_FOLDER } from "./support.js";

const COMMAND = join(USER_FOLDER, "node_modules/.bin/ndwasm");
const EARLIER = "what was there before";
const TRAIN = ["train", "corpus.txt", "--epochs", "1"];

let folder = "";
const pathOf = (name) => join(folder, name);
const strangers = () => readdirSync(folder).filter((name) => !/^(corpus\.txt|in\.npy|out\.\w+)$/.test(name));

beforeEach(async () => {
  folder = temporaryFolder();
  writeFileSync(pathOf("corpus.txt"), plantedSentences(300).join("\n"));
  using input = nd.ones([100, 100]);
  await nd.save(pathOf("in.npy"), input);
});

/** Runs the command as `$@` of a line of shell. */
function inShell(line, words) {
  return spawnSync("sh", ["-c", line, "sh", process.execPath, COMMAND, ...words], { cwd: folder, encoding: "utf8" });
}

function start(words) {
  return spawn(process.execPath, [COMMAND, ...words], { cwd: folder });
}

test.for([
  ["out.npz", ["convert", "in.npy", "out.npz"]],
  ["out.bin", [...TRAIN, "-o", "out.bin"]],
  ["out.npz", [...TRAIN, "-o", "out.bin", "--checkpoint", "out.npz"]],
])("when the disk fills up, %s stays as it was after %j", ([output, words]) => {
  // A checkpoint replaces only a finished model.
  if (words.includes("--checkpoint")) inShell('"$@"', [...TRAIN, "-o", output]);
  else writeFileSync(pathOf(output), EARLIER);
  const earlier = readFileSync(pathOf(output));
  const { status, stderr } = inShell('ulimit -f 8; exec "$@"', words);
  expect({ status, stderr }).toEqual({ status: 1, stderr: `error: cannot write "${output}": file too large\n` });
  expect([readFileSync(pathOf(output)).equals(earlier), strangers()]).toEqual([true, []]);
});

test("a device that is full is reported, as a file or as standard output", (context) => {
  context.skip(!existsSync("/dev/full"), "no /dev/full");
  symlinkSync("/dev/full", pathOf("out.npy"));
  const full = { status: 1, stderr: expect.stringMatching(/^error: cannot write .*no space left on device.*\n$/) };
  expect(inShell('"$@"', ["convert", "in.npy", "out.npy"])).toMatchObject(full);
  expect(inShell('"$@" > /dev/full', ["inspect", "in.npy"])).toMatchObject(full);
});

test.for(["stdout", "stderr"])("with %s closed, training still writes its file and succeeds", async (stream) => {
  // The damaged byte earns a warning on standard error.
  writeFileSync(pathOf("corpus.txt"), `${"two words\n".repeat(10)}\xff\n`, "latin1");
  const child = start([...TRAIN, "-o", "out.vec", "--skip-invalid"]);
  child[stream].destroy();
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(readFileSync(pathOf("out.vec"), "utf8")).toMatch(/^2 100\n/);
});

test.for(["SIGKILL", "SIGINT", "SIGTERM"])("%s in the middle of a save leaves the earlier file", async (signal) => {
  using noise = nd.defaultRng(1).uniform([1 << 22]);
  await nd.save(pathOf("in.npy"), noise);
  writeFileSync(pathOf("out.npz"), EARLIER);
  const child = start(["convert", "in.npy", "out.npz", "--compress"]);
  const exit = once(child, "exit");
  while (!strangers().some((name) => statSync(pathOf(name), { throwIfNoEntry: false })?.size > 0)) await sleep(2);
  child.kill(signal);
  expect(await exit).toEqual({ SIGKILL: [null, signal], SIGINT: [130, null], SIGTERM: [143, null] }[signal]);
  expect(readFileSync(pathOf("out.npz"), "utf8")).toBe(EARLIER);
  expect(strangers()).toEqual(signal === "SIGKILL" ? [expect.stringMatching(/^out\.npz\.\w+\.tmp$/)] : []);
});

test.for(["node", "isolated page", "file page"])("on %s, files are read from linear memory", async (host, context) => {
  const found = await runOnHost(context, host, readAll, [...model({ nodes: ["y = Relu x"] })]);
  expect(found).toEqual([3, 3, 3, 3, 2, "y"]);
});

async function readAll(nd, modelBytes) {
  const { encodeVectors, loadVectors, train, WordVectors } = nd.embeddings;
  // Shared memory is refused by a browser's TextDecoder, and any other is detached when a reader allocates.
  const borrowed = (bytes) => {
    nd.shutdown();
    return nd.array(bytes).data;
  };
  const large = () => nd.full([2, 1 << 19], 3, { dtype: "float32" });
  const vectors = encodeVectors(WordVectors.from(["é", "b"], large()));
  const text = new TextEncoder().encode("é b\n".repeat(5));
  return [
    nd.decode(borrowed(nd.encode(large()))).get([1, -1]),
    nd
      .decodeAll(borrowed(nd.encodeAll({ é: large() })))
      .get("é")
      .get([1, -1]),
    (await nd.load(borrowed(nd.encodeAll({ é: large() }, { format: "safetensors" })))).get([1, -1]),
    (await loadVectors(borrowed(vectors))).get("é").get(-1),
    (await train(borrowed(text), { dim: 4 })).vectors.size,
    (await nd.onnx.loadOnnx(borrowed(Uint8Array.from(modelBytes)))).outputs[0].name,
  ];
}
