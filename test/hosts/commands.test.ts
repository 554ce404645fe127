// The commands for embeddings, from the installed package, each run in a process of its own. What does not depend
// on the process is in test/cli/embeddings.test.ts.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, expect, test } from "vitest";
import { plantedSentences, TOPICS } from "../embeddings/corpora.js";
import { temporaryFolder } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { attemptNdwasm, COMMAND } from "./support.js";

const SMALL = ["--dim", "16", "--sample", "0", "--deterministic"];
/** Makes standard error pass for a terminal, and the clock run so fast that every report is drawn. */
const IN_TERMINAL = ["--import", "data:text/javascript,process.stderr.isTTY=true;let t=0;performance.now=()=>t+=100"];
const corpus = `${plantedSentences(2000).join("\n")}\n`;

let folder = "";
const read = (name) => readFileSync(join(folder, name));
const write = (name, content) => writeFileSync(join(folder, name), content);

beforeEach(() => {
  folder = temporaryFolder();
  write("corpus.txt", corpus);
});

const attempt = (words, input = "") => attemptNdwasm(folder, words, input);

function run(words, input = "") {
  const { status, stdout, stderr } = attempt(words, input);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

const runForJson = (...words) => JSON.parse(run([...words, "--json"]));

test("a file, a .gz and standard input train the same vectors, whose neighbours share a topic", () => {
  write("corpus.gz", gzipSync(corpus));
  expect(runForJson("train", "corpus.txt", "-o", "file.bin", ...SMALL)).toMatchObject({ size: 120, dim: 16 });
  run(["train", "corpus.gz", "-o", "gzip.bin", "--threads", "3", ...SMALL]);
  run(["train", "-", "-o", "piped.bin", "--threads", "1", ...SMALL], corpus);
  for (const name of ["gzip.bin", "piped.bin"]) expect(read(name).equals(read("file.bin"))).toBe(true);

  expect(run(["similar", "file.bin", "t3w0", "-k", "3"])).toMatch(/^(t3w\d+ +0\.\d{4}\n){3}$/);
  expect(attempt(["similar", "file.bin", "T3w0"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/"T3w0" is not among the 120 keys; did you mean "t3w0"/),
  });
});

test("gensim opens both forms of the output, and finds the same neighbours", { tags: "slow" }, (context) => {
  const paths = ["vectors.bin", "vectors.vec"].map((name) => join(folder, name));
  for (const path of paths) run(["train", "corpus.txt", "-o", path, ...SMALL]);
  const program = `
import json, sys
from gensim.models import KeyedVectors
tables = [KeyedVectors.load_word2vec_format(path, binary=path.endswith(".bin")) for path in sys.argv[1:]]
print(json.dumps([table.most_similar("t3w0", topn=3) for table in tables]))`;
  const found = runForJson("similar", paths[0], "t3w0", "-k", "3");
  const expected = found.map(({ key, score }) => [key, expect.closeTo(score, 5)]);
  expect(JSON.parse(runPython(context, ["-c", program, ...paths]))).toEqual([expected, expected]);
});

test("a folder of documents is trained, and texts from standard input are inferred", () => {
  mkdirSync(join(folder, "notes"));
  for (const [index, text] of plantedSentences(50, { length: 200 }).entries()) {
    write(`notes/t${index % TOPICS}d${index}.txt`, text);
  }
  write("notes/photo.png", Uint8Array.of(0x89, 0x50));
  run(["train-documents", "notes", "--extensions", "md,txt", "-o", "notes.npz", "--train-words", ...SMALL]);
  expect(runForJson("similar", "notes.npz", "--text", "t7w1 t7w2 t7w3")[0].key).toMatch(/^t7d\d+\.txt$/);

  const inferred = runForJson("infer", "notes.npz", "t1w1 t1w2", "t2w2");
  expect(inferred.map(({ length }) => length)).toEqual([16, 16]);
  expect(JSON.parse(run(["infer", "notes.npz", "-i", "-", "--json"], "t1w1 t1w2\r\n\r\nt2w2"))).toEqual(inferred);
});

test.for([
  ["a missing file", ["absent.txt"], /absent\.txt/],
  ["an empty corpus", ["-"], /no words/],
  ["an option that is no number", ["corpus.txt", "--dim", "many"], /--dim.*many/],
  ["an unknown model", ["corpus.txt", "--model", "glove"], /glove.*skipgram, cbow/],
])("%s gives one line and leaves the output alone", ([, words, cause]) => {
  write("vectors.bin", "precious");
  const { status, stdout, stderr } = attempt(["train", ...words, "-o", "vectors.bin"]);
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toMatch(/^error: .+\n$/);
  expect(stderr).toMatch(cause);
  expect(String(read("vectors.bin"))).toBe("precious");
  expect(readdirSync(folder)).toEqual(["corpus.txt", "vectors.bin"]);
});

test.for([
  ["SIGINT", 130],
  ["SIGHUP", 129],
])("a terminal shows progress, and %s leaves a checkpoint that resumes to the same bytes", async ([signal, status]) => {
  write("vectors.bin", "precious");
  const words = ["train", "corpus.txt", "-o", "vectors.bin", ...SMALL, "--epochs", "20", "--checkpoint", "run.npz"];
  const child = spawn(process.execPath, [...IN_TERMINAL, COMMAND, ...words], { cwd: folder });
  let shown = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    shown += text;
    if (!child.killed && /\d% {2}\S+ words\/s {2}\d+:\d\d left {2}epoch \d+\/20/.test(shown)) child.kill(signal);
  });
  expect(await once(child, "close")).toEqual([status, null]);
  expect(shown).toMatch(/interrupted; go on with --resume run\.npz\n$/);
  expect(String(read("vectors.bin"))).toBe("precious");

  expect(attempt(words)).toMatchObject({ status: 1, stderr: expect.stringContaining("--resume run.npz") });
  run(["train", "corpus.txt", "-o", "resumed.bin", "--resume", "run.npz", "--checkpoint", "run.npz"]);
  run(words);
  expect(read("resumed.bin").equals(read("vectors.bin"))).toBe(true);
});

test("a flag's value may look like a flag of the program", () => {
  write("v.vec", "2 2\ncat 1 0\ndog 0 1\n");
  expect(run(["similar", "v.vec", "--text", "-Very nice cat", "-k", "1"])).toMatch(/^cat /);
  expect(run(["-V"])).toMatch(/^\d+\.\d+/);
});

test("no control character reaches the terminal, from a flag or from a file", () => {
  write("v.vec", "2 2\ncat 1 0\n\x9b2J\x7f 0 1\n");
  for (const words of [["similar", "v.vec", "-k", "\x1b[2J"], ["similar", "v.vec", "--\x1b[2J"], ["\x1b[2J"]]) {
    expect(attempt(words).stderr).toMatch(/^error: \P{Cc}*\\x1b\[2J[\P{Cc}\n]*$/u);
  }
  const json = run(["similar", "v.vec", "cat", "--json"]);
  expect([json.trimEnd().match(/\p{Cc}/u), JSON.parse(json)[0].key]).toEqual([null, "\x9b2J\x7f"]);
});

test.skipIf(process.platform === "win32")("standard output is added to, and standard input is an input", () => {
  const table = `1000 50\n${Array.from({ length: 1000 }, (_, row) => `w${row}${" 0.125".repeat(50)}\n`).join("")}`;
  write("v.vec", table);
  const inShell = (line) =>
    spawnSync("sh", ["-c", `"$0" "$1" ${line}`, process.execPath, COMMAND], { cwd: folder, encoding: "utf8" });
  expect(run(["convert", "v.vec", "/dev/stdout", "--format", "text"])).toBe(table);
  write("all", "before");
  inShell("convert v.vec /dev/stdout --format text >> all");
  expect(String(read("all"))).toBe(`before${table}`);
  expect(inShell("convert - v.vec --limit 1 < v.vec").stderr).toMatch(/also an input, as standard input/);
  expect(String(read("v.vec"))).toBe(table);
});
