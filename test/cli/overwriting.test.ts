// No command replaces a file that it reads, or an unfinished checkpoint.
import { linkSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { convertCommand } from "../../src/cli/convert.js";
import { inferCommand } from "../../src/cli/infer.js";
import { runCommand } from "../../src/cli/run.js";
import { trainCommand, trainDocumentsCommand } from "../../src/cli/train.js";
import { loadModel, train } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { plantedSentences } from "../embeddings/corpora.js";
import { externalTensor, model } from "../onnx/models.js";
import { ndError, temporaryFolder } from "../support/helpers.js";

const COMMANDS = [convertCommand, runCommand, inferCommand, trainCommand, trainDocumentsCommand];
const SENTENCES = plantedSentences(200);

let folder = "";
const at = (name) => join(folder, name);

/** A word that starts with @ is a file in the test's folder. */
function run(line) {
  const [name, ...words] = line.split(" ").map((word) => word.replace(/^@(.*)/, (_, file) => at(file)));
  const command = COMMANDS.map((make) => make()).find((one) => one.name() === name);
  return command.exitOverride().parseAsync(words, { from: "user" });
}

function contents() {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.includes("."));
  return files.map((name) => [name, readFileSync(at(name), "base64")]);
}

async function expectRefused(line, message) {
  const before = contents();
  await expect(run(line)).rejects.toThrow(ndError("argument", message));
  expect(contents()).toEqual(before);
}

beforeEach(async () => {
  folder = temporaryFolder();
  vi.spyOn(process.stdout, "write").mockReturnValue(true);
  // A command leaves its handlers of signals for its process to end with.
  vi.spyOn(process, "on").mockReturnThis();
  mkdirSync(at("texts"));
  writeFileSync(at("texts/c.txt"), SENTENCES.join("\n"));
  writeFileSync(at("v.txt"), "2 1\na 1\nb 2\n");
  symlinkSync("texts/c.txt", at("soft.txt"));
  linkSync(at("texts/c.txt"), at("hard.txt"));
  const checkpoints = [];
  using trained = await train(SENTENCES, { dim: 4, epochs: 2, checkpoint: (bytes) => void checkpoints.push(bytes) });
  writeFileSync(at("run.npz"), checkpoints[0]);
  writeFileSync(at("model.npz"), trained.encode());
  const weights = { w: externalTensor([2], { location: "weights.npz" }) };
  writeFileSync(at("m.onnx"), model({ nodes: ["y = Sum x w"], weights }));
  writeFileSync(at("weights.npz"), Float32Array.of(1, 2));
  writeFileSync(
    at("x.npy"),
    nd.scope(() => nd.encode(nd.zeros(2, { dtype: "float32" }))),
  );
});
afterEach(() => vi.restoreAllMocks());

test("an output that is an input, by any name, is refused", async () => {
  for (const line of [
    "train @texts/c.txt -o @v.bin --checkpoint @texts/c.txt",
    "train @texts/c.txt -o @soft.txt",
    "train @soft.txt -o @hard.txt",
    `train ${pathToFileURL(at("hard.txt"))} -o ${relative(".", at("soft.txt"))}`,
    "train @texts -o @texts/c.txt",
    "train @texts -o @v.bin --checkpoint @hard.txt",
    "train-documents @texts -o @soft.txt",
    "train @texts --from @model.npz -o @model.npz",
    "train @texts --from @model.npz -o @v.bin --checkpoint @model.npz",
    "convert @v.txt @v.txt --limit 1",
    "infer @model.npz text -o @model.npz",
    "infer @model.npz -i @x.npy -o @x.npy",
    "run @m.onnx @x.npy -o @x.npy",
    "run @m.onnx @x.npy -o @m.onnx",
    "run @m.onnx @x.npy -o @weights.npz",
  ]) {
    await expectRefused(line, /it is also an input/);
  }
});

test("an output of no known format is refused before the work", async () => {
  for (const line of ["infer @absent.npz text -o @out.txt", "run @absent.onnx -o @out.txt"]) {
    await expectRefused(line, /end its name in \.npy/);
  }
});

test("a run never trains on the output of the one before", async () => {
  await run("train @texts -o @texts/out.vec --dim 4");
  await expectRefused("train @texts -o @texts/out.vec --dim 4", /folder of the corpus.*--extensions/);
  await run("train @texts -o @texts/out.vec --dim 5 --extensions txt");
  expect(readFileSync(at("texts/out.vec"), "utf8")).toMatch(/^\d+ 5\n/);
});

test("an unfinished checkpoint is replaced only by its own run, and a finished one by any", async () => {
  for (const line of [
    "train @texts -o @v.bin --checkpoint @run.npz",
    "train @texts -o @run.npz",
    "train @texts -o @v.bin --resume @model.npz --checkpoint @run.npz",
    "convert @v.txt @run.npz",
    "run @m.onnx @x.npy -o @run.npz",
  ]) {
    await expectRefused(line, /unfinished run.*--resume .*run\.npz/);
  }
  await run("train @texts -o @v.bin --resume @run.npz --checkpoint @run.npz");
  await run("train @texts -o @v.bin --dim 5 --checkpoint @run.npz");
  using replaced = await loadModel(at("run.npz"));
  expect(replaced.settings.dim).toBe(5);
});
