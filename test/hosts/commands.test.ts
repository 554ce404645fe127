// The commands for embeddings, from the installed package, each run in a process of its own.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, expect, test } from "vitest";
import { plantedSentences, TOPICS, topicOf } from "../embeddings/corpora.js";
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
  const [nearest] = runForJson("similar", "file.bin", "t3w0", "t5w0", "--negative", "t3w1");
  expect(topicOf(nearest.key)).toBe(5);
  const filtered = runForJson("similar", "file.bin", "--text", "T3W0, t3w1!", "--prefix", "t4", "-k", "99");
  expect(filtered.map(({ key }) => topicOf(key))).toEqual(Array(12).fill(4));
  expect(runForJson("similarity", "file.bin", "t3w0", "t3w0").score).toBeCloseTo(1, 5);
  expect(attempt(["similar", "file.bin", "T3w0"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/"T3w0" is not among the 120 keys; did you mean "t3w0"/),
  });
});

test("a text is split by the tokenizer that is named", () => {
  write("languages.vec", "3 2\nC++ 1 0\nc 0 1\nrust 1 0.1\n");
  const nearest = (...flags) => runForJson("similar", "languages.vec", "--text", "c,c,c,c C++", ...flags)[0].key;
  expect([nearest(), nearest("--tokenizer", "whitespace")]).toEqual(["c", "C++"]);
});

test("gensim opens both forms of the output, and finds the same neighbours", (context) => {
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

test("a folder of documents is trained, searched by text, inferred from and evaluated", () => {
  mkdirSync(join(folder, "notes"));
  for (const [index, text] of plantedSentences(50, { length: 200 }).entries()) {
    write(`notes/t${index % TOPICS}d${index}.txt`, text);
  }
  write("notes/photo.png", Uint8Array.of(0x89, 0x50));
  run(["train-documents", "notes", "--extensions", "md,txt", "-o", "notes.npz", "--train-words", ...SMALL]);
  expect(runForJson("similar", "notes.npz", "--text", "t7w1 t7w2 t7w3")[0].key).toMatch(/^t7d\d+\.txt$/);
  expect(runForJson("similar", "notes.npz", "t7w1", "--words")[0].key).toMatch(/^t7w/);

  const inferred = runForJson("infer", "notes.npz", "t1w1 t1w2", "t2w2");
  expect(inferred.map(({ length }) => length)).toEqual([16, 16]);
  expect(JSON.parse(run(["infer", "notes.npz", "-i", "-", "--json"], "t1w1 t1w2\r\n\r\nt2w2"))).toEqual(inferred);
  expect(runForJson("infer", "notes.npz", "t2w2", "--learning-rate", "0.1")).not.toEqual([inferred[1]]);
  expect(runForJson("infer", "notes.npz", "t2w2", "-o", "query.npy").shape).toEqual([1, 16]);

  write("pairs.tsv", "t1w1\tt1w2\t9\nt1w1\tt2w1\t1\nt1w1\tunheard\t5\n");
  expect(runForJson("evaluate", "notes.npz", "--pairs", "pairs.tsv").pairs).toMatchObject({ spearman: 1, skipped: 1 });
});

test.for([
  ["a missing file", ["absent.txt"], /absent\.txt/],
  ["an empty corpus", ["-"], /no words/],
  ["no word reaching the minimum count", ["corpus.txt", "--min-count", "9999"], /9999/],
  ["bytes that are not UTF-8", ["latin.txt"], /latin\.txt.* not UTF-8.*encoding/],
  ["an option that is no number", ["corpus.txt", "--dim", "many"], /--dim.*many/],
  ["an option out of range", ["corpus.txt", "--window", "0"], /window.*0/],
  ["an unknown model", ["corpus.txt", "--model", "glove"], /glove.*skipgram, cbow/],
  ["tables too large for memory", ["corpus.txt", "--dim", "20000000"], /lower dim/],
  ["a rate that diverges", ["corpus.txt", "--learning-rate", "50", "--sample", "0"], /diverged.* 50/],
  ["a checkpoint that is none", ["corpus.txt", "--resume", "corpus.txt"], /corpus\.txt/],
])("%s gives one line and leaves the output alone", ([, words, cause]) => {
  write("latin.txt", Buffer.from("café crème\n", "latin1"));
  write("vectors.bin", "precious");
  const { status, stdout, stderr } = attempt(["train", ...words, "-o", "vectors.bin"]);
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toMatch(/^error: .+\n$/);
  expect(stderr).toMatch(cause);
  expect(String(read("vectors.bin"))).toBe("precious");
  expect(readdirSync(folder)).toEqual(["corpus.txt", "latin.txt", "vectors.bin"]);
});

test.for([
  [["-o", "absent/vectors.bin"], /cannot write.*absent\/vectors\.bin/],
  [["corpus.txt", "-o", "./corpus.txt"], /corpus\.txt": it is also an input/],
  [["-o", "vectors.pdf"], /vectors\.pdf/],
  [["-o", "vectors.bin", "--checkpoint", "absent/run.npz"], /cannot write.*absent\/run\.npz/],
])("%j is refused before the corpus is looked for", ([words, cause]) => {
  expect(attempt(["train", "absent.txt", ...words])).toMatchObject({ status: 1, stderr: expect.stringMatching(cause) });
});

test("a tag that word2vec cannot hold is refused before training", () => {
  write("posts.jsonl", JSON.stringify({ tag: "my post", text: corpus }));
  expect(attempt(["train-documents", "posts.jsonl", "-o", "posts.bin", "--epochs", "1e9"])).toMatchObject({
    status: 1,
    stderr: 'error: cannot write "posts.bin": word2vec binary cannot hold the key "my post"; an .npz can\n',
  });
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

test.for([
  ["--pairs", "x y 1\ny z 2\n"],
  ["--pairs", "cat dog 1\ny z 2\n"],
  ["--analogies", ": none\nw x y z\n"],
])("evaluate %s with nothing to score in %j is an error", ([flag, text]) => {
  write("v.vec", "2 2\ncat 1 0\ndog 0 1\n");
  write("set.txt", text);
  expect(attempt(["evaluate", "v.vec", flag, "set.txt"])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*set\.txt/),
  });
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

test("every command that opens vectors reads their encoding, or skips what is invalid", () => {
  write("v.vec", Buffer.from("3 2\ns\xe4de 1 0\ns\xf6de 1 1\ncat 0 1\n", "latin1"));
  write("pairs.tsv", "säde\tsöde\t9\nsäde\tcat\t1\n");
  const latin = ["--encoding", "latin1"];
  expect(attempt(["similar", "v.vec", "cat"]).stderr).toMatch(/^error: .*encoding/);
  expect(runForJson("similar", "v.vec", "säde", ...latin)[0].key).toBe("söde");
  expect(runForJson("similarity", "v.vec", "säde", "cat", ...latin).score).toBe(0);
  expect(runForJson("evaluate", "v.vec", "--pairs", "pairs.tsv", "--vectors-encoding", "latin1").pairs.answered).toBe(
    2,
  );
  expect(runForJson("inspect", "v.vec", "--skip-invalid")).toMatchObject({ size: 1, report: { invalidRows: 2 } });
  run(["convert", "v.vec", "utf8.vec", ...latin]);
  expect(String(read("utf8.vec"))).toBe("3 2\nsäde 1 0\nsöde 1 1\ncat 0 1\n");

  write("cut.txt", Buffer.concat([read("corpus.txt"), Buffer.of(0xc3)]));
  expect(attempt(["train", "cut.txt", "-o", "cut.bin", "--skip-invalid", ...SMALL])).toMatchObject({
    status: 0,
    stderr: "warning: invalid characters dropped from the corpus: 1\n",
  });
});

test("every command's help has an example of it", () => {
  const names = run(["--help"]).match(/(?<=^ {2})(?!help)[a-z][a-z-]+/gm);
  expect(names).toContain("train-documents");
  for (const name of names) expect(run([name, "--help"])).toMatch(new RegExp(`Examples:\n.*ndwasm ${name} `));
});
