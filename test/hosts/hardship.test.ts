// The installed library and command with a full disk, a closed pipe, or a signal in the middle of a save.
// @module-tag slow
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { saveVectors, trainDocuments } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { plantedSentences } from "../embeddings/corpora.js";
import { model } from "../onnx/models.js";
import { oneIn } from "../stress/sample.js";
import { savesOf } from "../stress/saves.js";
import { effort, SEED } from "../support/effort.js";
import { seeded, temporaryFolder } from "../support/helpers.js";
import { runCommand, runOnHost, USER_FOLDER, userSubfolder } from "./support.js";

const COMMAND = join(USER_FOLDER, "node_modules/.bin/ndwasm");
const EARLIER = "what was there before";
const TRAIN = ["train", "corpus.txt", "--epochs", "1", "--deterministic"];
/** No file may grow past 4 kB. */
const ON_SMALL_DISK = 'ulimit -f 8; exec "$@"';

const random = seeded(SEED);
const inputs = userSubfolder();
let folder = "";
const pathOf = (name) => join(folder, name);
const strangers = () =>
  readdirSync(folder).filter((name) => !existsSync(join(inputs, name)) && !/^out\.\w+$/.test(name));
const temporaryFor = (name) => expect.stringMatching(`^${name}\\.\\w+\\.tmp$`);

beforeAll(async () => {
  const sentences = plantedSentences(300);
  const documents = sentences.map((text, tag) => ({ tag, text }));
  writeFileSync(join(inputs, "corpus.txt"), sentences.join("\n"));
  writeFileSync(join(inputs, "documents.jsonl"), documents.map((each) => JSON.stringify(each)).join("\n"));
  writeFileSync(join(inputs, "in.onnx"), model({ nodes: ["y = Relu x"] }));
  using trained = await trainDocuments(documents, { epochs: 1, model: "dm" });
  await trained.save(join(inputs, "model.npz"));
  await saveVectors(join(inputs, "vectors.bin"), trained.vectors);
  await nd.save(join(inputs, "in.npy"), trained.vectors.matrix);
});

beforeEach(() => {
  folder = temporaryFolder();
  cpSync(inputs, folder, { recursive: true });
});

/** Runs the command as `$@` of a line of shell. */
function inShell(line, words) {
  return spawnSync("sh", ["-c", line, "sh", process.execPath, COMMAND, ...words], { cwd: folder, encoding: "utf8" });
}

function start(words) {
  return spawn(process.execPath, [COMMAND, ...words], { cwd: folder });
}

describe("every save of the library", () => {
  const program = join(
    userSubfolder({
      "main.js": `
        import * as core from "ndwasm";
        import * as embeddings from "ndwasm/embeddings";
        import * as search from "ndwasm/search";
        const savesOf = (seed) => (${savesOf})({ ...core, embeddings, search }, seed);
        const [task, ...folders] = process.argv.slice(2);
        const versions = [await savesOf(1), await savesOf(2)];
        const save = (name, version, folder) => versions[version][name](folder + "/" + name);
        const tasks = {
          both: (name) => Promise.all(folders.map((folder, version) => save(name, version, folder))),
          second: (name) => save(name, 1, folders[0]).catch((error) => console.log(error.code, error.message)),
          async forever(name) {
            for (let turn = 1; ; turn++) await save(name, turn % 2, folders[0]);
          },
        };
        if (task === "forever") console.log("started");
        await Promise.all(Object.keys(versions[0]).map(tasks[task]));`,
    }),
    "main.js",
  );
  const versions = [userSubfolder(), userSubfolder()];
  const versionOf = (name) =>
    versions.findIndex((one) => readFileSync(join(one, name)).equals(readFileSync(pathOf(name))));
  let names = [];

  beforeAll(async () => {
    await runCommand(process.execPath, [program, "both", ...versions], process.cwd());
    names = readdirSync(versions[0]);
  });

  beforeEach(() => {
    folder = temporaryFolder();
    cpSync(versions[0], folder, { recursive: true });
  });

  test("leaves the earlier file when the disk fills up", () => {
    const words = ["-c", ON_SMALL_DISK, "sh", process.execPath, program, "second", folder];
    const { stdout, stderr } = spawnSync("sh", words, { encoding: "utf8" });
    expect(stderr).toBe("");
    const refusals = names.map((name) => `io cannot write "${pathOf(name)}": file too large`);
    expect(stdout.trim().split("\n").sort()).toEqual(refusals);
    expect([readdirSync(folder), names.map(versionOf)]).toEqual([names, names.map(() => 0)]);
  });

  test("leaves the earlier file or the new one when it is killed at any moment", async () => {
    const interrupted = new Set();
    for (let kills = 0; kills < effort(1, 100); kills++) {
      const child = spawn(process.execPath, [program, "forever", folder], { stdio: ["ignore", "pipe", "inherit"] });
      const exit = once(child, "exit");
      await Promise.race([once(child.stdout, "data"), exit]);
      await sleep(300 * random());
      child.kill("SIGKILL");
      expect(await exit).toEqual([null, "SIGKILL"]);
      expect(names.filter((name) => versionOf(name) < 0)).toEqual([]);
      const left = readdirSync(folder).filter((name) => !names.includes(name));
      const unfinished = names.filter((name) => left.some((other) => other.startsWith(name)));
      expect(left).toEqual(unfinished.map(temporaryFor));
      for (const name of unfinished) interrupted.add(name);
      for (const name of left) rmSync(pathOf(name));
    }
    expect(interrupted.size, "the kinds that a kill has met").toBeGreaterThanOrEqual(effort(0, names.length));
  });
});

/** What a command writes, its words, and those of a command that must make the earlier file. */
// biome-ignore format: a command to a line
const WRITERS = [
  ["out.npz", ["convert", "in.npy", "out.npz"]],
  ["out.npz", ["index", "model.npz", "--from", "out.npz", "-o", "out.npz"], ["index", "in.npy", "-o", "out.npz"]],
  ["out.csv", ["convert", "in.npy", "out.csv"]],
  ["out.vec", ["convert", "vectors.bin", "out.vec"]],
  ["out.bin", [...TRAIN, "-o", "out.bin"]],
  ["out.npz", [...TRAIN, "-o", "out.bin", "--checkpoint", "out.npz"], [...TRAIN, "--seed", "2", "-o", "out.npz"]],
  ["out.npz", ["train-documents", "documents.jsonl", "--epochs", "1", "--deterministic", "-o", "out.npz"]],
  ["out.npz", ["index", "in.npy", "-o", "out.npz"]],
  ["out.npy", ["infer", "model.npz", "-i", "corpus.txt", "-o", "out.npy"]],
  ["out.npy", ["run", "in.onnx", "in.npy", "-o", "out.npy"]],
];

/** Writes a file by a command, or else as plain text, and gives its bytes. */
function writeOutput(output, words) {
  if (words) expect(inShell('"$@"', words)).toMatchObject({ status: 0 });
  else writeFileSync(pathOf(output), EARLIER);
  return readFileSync(pathOf(output));
}

/** Kills the command a moment after it has begun to write `output` for the `nth` time. */
async function killWhileWriting(output, words, nth = 1) {
  const child = start(words);
  const begun = new Set();
  const watcher = watch(folder, (event, name) => {
    // A command also makes an empty file before its work, to see that it can.
    if (event === "change" && name.startsWith(`${output}.`) && begun.add(name).size === nth) {
      for (const end = performance.now() + 3 * random() ** 2; performance.now() < end; );
      child.kill("SIGKILL");
    }
  });
  await once(child, "exit");
  watcher.close();
  expect(begun.size).toBeGreaterThanOrEqual(nth);
  expect(strangers()).toEqual(
    strangers()
      .slice(0, 1)
      .map(() => temporaryFor("out\\.\\w+")),
  );
  for (const name of strangers()) rmSync(pathOf(name));
}

test.for(oneIn(5, WRITERS))("when the disk fills up, %s stays as it was after %j", ([output, words, before]) => {
  const earlier = writeOutput(output, before);
  const { status, stderr } = inShell(ON_SMALL_DISK, words);
  expect({ status, stderr }).toEqual({ status: 1, stderr: `error: cannot write "${output}": file too large\n` });
  expect([readFileSync(pathOf(output)).equals(earlier), strangers()]).toEqual([true, []]);
});

test.for(oneIn(10, WRITERS))(
  "%s is the earlier file or the new one when %j is killed",
  async ([output, words, before]) => {
    const versions = [writeOutput(output, before), writeOutput(output, words)];
    for (let kills = 0; kills < effort(1, 8); kills++) {
      writeFileSync(pathOf(output), versions[0]);
      await killWhileWriting(output, words);
      expect(versions.some((bytes) => bytes.equals(readFileSync(pathOf(output))))).toBe(true);
    }
  },
);

test("training that is killed while it saves a checkpoint resumes to the same vectors", async () => {
  const words = [...TRAIN, "--epochs", "6", "--subwords", "--phrases", "-o", "out.bin"];
  const expected = writeOutput("out.bin", words);
  for (let kills = 0; kills < effort(1, 9); kills++) {
    for (const name of ["out.bin", "out.npz"]) rmSync(pathOf(name), { force: true });
    await killWhileWriting("out.npz", [...words, "--checkpoint", "out.npz"], 2 + (kills % 3));
    const resumed = writeOutput("out.bin", ["train", "corpus.txt", "--resume", "out.npz", "-o", "out.bin"]);
    expect(resumed.equals(expected)).toBe(true);
  }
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

test.for(oneIn(2, ["SIGTERM", "SIGINT"]))(
  "%s in the middle of a save leaves the earlier file alone",
  async (signal) => {
    using noise = nd.defaultRng(1).uniform([1 << 20]);
    await nd.save(pathOf("in.npy"), noise);
    writeFileSync(pathOf("out.npz"), EARLIER);
    const child = start(["convert", "in.npy", "out.npz", "--compress"]);
    const exit = once(child, "exit");
    while (!strangers().some((name) => statSync(pathOf(name), { throwIfNoEntry: false })?.size > 0)) await sleep(2);
    child.kill(signal);
    expect(await exit).toEqual([{ SIGINT: 130, SIGTERM: 143 }[signal], null]);
    expect(readFileSync(pathOf("out.npz"), "utf8")).toBe(EARLIER);
    expect(strangers()).toEqual([]);
  },
);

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
