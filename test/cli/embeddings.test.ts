// The commands for embeddings, run in this process. test/hosts/commands.test.ts has pipes, signals and exit codes.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { convertCommand } from "../../src/cli/convert.js";
import { evaluateCommand } from "../../src/cli/evaluate.js";
import { indexCommand } from "../../src/cli/index-vectors.js";
import { inferCommand } from "../../src/cli/infer.js";
import { inspectCommand } from "../../src/cli/inspect.js";
import { runCommand } from "../../src/cli/run.js";
import { similarCommand, similarityCommand } from "../../src/cli/similar.js";
import { trainCommand, trainDocumentsCommand } from "../../src/cli/train.js";
import { workerCommand } from "../../src/cli/worker.js";
import { NdError, shutdown } from "../../src/index.js";
import { plantedSentences, TOPICS, topicOf } from "../embeddings/corpora.js";
import { temporaryFolder } from "../support/helpers.js";
import { run } from "./support.js";

const SMALL = ["--dim", "16", "--sample", "0", "--deterministic"];
const CORPUS = `${plantedSentences(2000).join("\n")}\n`;
const checkout = process.cwd();

beforeEach(() => {
  process.chdir(temporaryFolder());
  writeFileSync("corpus.txt", CORPUS);
  // A command leaves its handlers of signals for its process to end with.
  const listening = vi.spyOn(process, "on").mockReturnThis();
  onTestFinished(() => listening.mockRestore());
});
afterEach(() => {
  process.chdir(checkout);
  // A command leaves the vectors that it has opened for its process to end with, too.
  shutdown();
});

const json = async (command, ...words) => JSON.parse((await run(command, ...words, "--json")).out);

/** The message of the error that the program would print as its one line. */
async function refusalOf(command, ...words) {
  const error = await run(command, ...words).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(NdError);
  expect(error.message).not.toContain("\n");
  return error.message;
}

test("trained words are searched by analogy, by text and within a prefix, and compared", async () => {
  await run(trainCommand, "corpus.txt", "-o", "words.bin", ...SMALL);
  const [nearest] = await json(similarCommand, "words.bin", "t3w0", "t5w0", "--negative", "t3w1");
  expect(topicOf(nearest.key)).toBe(5);
  const filtered = await json(similarCommand, "words.bin", "--text", "T3W0, t3w1!", "--prefix", "t4", "-k", "99");
  expect(filtered.map(({ key }) => topicOf(key))).toEqual(Array(12).fill(4));
  expect((await json(similarityCommand, "words.bin", "t3w0", "t3w0")).score).toBeCloseTo(1, 5);
});

test("a text is split by the tokenizer that is named", async () => {
  writeFileSync("languages.vec", "3 2\nC++ 1 0\nc 0 1\nrust 1 0.1\n");
  const nearest = async (...flags) =>
    (await json(similarCommand, "languages.vec", "--text", "c,c,c,c C++", ...flags))[0].key;
  expect([await nearest(), await nearest("--tokenizer", "whitespace")]).toEqual(["c", "C++"]);
});

test("trained documents are searched by text, inferred from and evaluated", async () => {
  const notes = plantedSentences(50, { length: 200 }).map((text, index) => ({
    tag: `t${index % TOPICS}d${index}`,
    text,
  }));
  writeFileSync("notes.jsonl", notes.map((note) => JSON.stringify(note)).join("\n"));
  await run(trainDocumentsCommand, "notes.jsonl", "-o", "notes.npz", "--train-words", ...SMALL);
  expect((await json(similarCommand, "notes.npz", "--text", "t7w1 t7w2 t7w3"))[0].key).toMatch(/^t7d\d+$/);
  expect((await json(similarCommand, "notes.npz", "t7w1", "--words"))[0].key).toMatch(/^t7w/);

  const infer = (...flags) => json(inferCommand, "notes.npz", "t2w2", ...flags);
  expect(await infer("--learning-rate", "0.1")).not.toEqual(await infer());
  expect((await infer("-o", "query.npy")).shape).toEqual([1, 16]);

  writeFileSync("pairs.tsv", "t1w1\tt1w2\t9\nt1w1\tt2w1\t1\nt1w1\tunheard\t5\n");
  const { pairs } = await json(evaluateCommand, "notes.npz", "--pairs", "pairs.tsv");
  expect(pairs).toMatchObject({ spearman: 1, skipped: 1 });
});

test.for([
  ["no word reaching the minimum count", ["corpus.txt", "--min-count", "9999"], /9999/],
  ["bytes that are not UTF-8", ["latin.txt"], /latin\.txt.* not UTF-8.*encoding/],
  ["an option out of range", ["corpus.txt", "--window", "0"], /window.*0/],
  ["tables too large for memory", ["corpus.txt", "--dim", "20000000"], /lower dim/],
  ["a rate that diverges", ["corpus.txt", "--learning-rate", "50", "--sample", "0"], /diverged.* 50/],
  ["a checkpoint that is none", ["corpus.txt", "--resume", "corpus.txt"], /corpus\.txt/],
])("%s gives one line and leaves the output alone", async ([, words, cause]) => {
  writeFileSync("latin.txt", Buffer.from("café crème\n", "latin1"));
  writeFileSync("vectors.bin", "precious");
  expect(await refusalOf(trainCommand, ...words, "-o", "vectors.bin")).toMatch(cause);
  expect(readFileSync("vectors.bin", "utf8")).toBe("precious");
  expect(readdirSync(".")).toEqual(["corpus.txt", "latin.txt", "vectors.bin"]);
});

test.for([
  [["-o", "absent/vectors.bin"], /cannot write.*absent\/vectors\.bin/],
  [["corpus.txt", "-o", "./corpus.txt"], /corpus\.txt": it is also an input/],
  [["-o", "vectors.pdf"], /vectors\.pdf/],
  [["-o", "vectors.bin", "--checkpoint", "absent/run.npz"], /cannot write.*absent\/run\.npz/],
])("%j is refused before the corpus is looked for", async ([words, cause]) => {
  expect(await refusalOf(trainCommand, "absent.txt", ...words)).toMatch(cause);
});

test("a tag that word2vec cannot hold is refused before training", async () => {
  writeFileSync("posts.jsonl", JSON.stringify({ tag: "my post", text: CORPUS }));
  expect(await refusalOf(trainDocumentsCommand, "posts.jsonl", "-o", "posts.bin", "--epochs", "1e9")).toBe(
    'cannot write "posts.bin": word2vec binary cannot hold the key "my post"; an .npz can',
  );
});

test.for([
  ["--pairs", "x y 1\ny z 2\n"],
  ["--pairs", "cat dog 1\ny z 2\n"],
  ["--analogies", ": none\nw x y z\n"],
])("evaluate %s with nothing to score in %j is an error", async ([flag, text]) => {
  writeFileSync("v.vec", "2 2\ncat 1 0\ndog 0 1\n");
  writeFileSync("set.txt", text);
  expect(await refusalOf(evaluateCommand, "v.vec", flag, "set.txt")).toMatch(/set\.txt/);
});

test("every command that opens vectors reads their encoding, or skips what is invalid", async () => {
  writeFileSync("v.vec", Buffer.from("3 2\ns\xe4de 1 0\ns\xf6de 1 1\ncat 0 1\n", "latin1"));
  writeFileSync("pairs.tsv", "säde\tsöde\t9\nsäde\tcat\t1\n");
  const latin = ["--encoding", "latin1"];
  expect(await refusalOf(similarCommand, "v.vec", "cat")).toMatch(/encoding/);
  expect((await json(similarCommand, "v.vec", "säde", ...latin))[0].key).toBe("söde");
  expect((await json(similarityCommand, "v.vec", "säde", "cat", ...latin)).score).toBe(0);
  const { pairs } = await json(evaluateCommand, "v.vec", "--pairs", "pairs.tsv", "--vectors-encoding", "latin1");
  expect(pairs.answered).toBe(2);
  expect(await json(inspectCommand, "v.vec", "--skip-invalid")).toMatchObject({ size: 1, report: { invalidRows: 2 } });
  await run(convertCommand, "v.vec", "utf8.vec", ...latin);
  expect(readFileSync("utf8.vec", "utf8")).toBe("3 2\nsäde 1 0\nsöde 1 1\ncat 0 1\n");

  writeFileSync("cut.txt", Buffer.concat([Buffer.from(CORPUS), Buffer.of(0xc3)]));
  const { err } = await run(trainCommand, "cut.txt", "-o", "cut.bin", "--skip-invalid", ...SMALL);
  expect(err).toBe("warning: invalid characters dropped from the corpus: 1\n");
});

test("every command's help has an example of it", () => {
  const ofEmbeddings = [
    trainCommand,
    trainDocumentsCommand,
    similarCommand,
    similarityCommand,
    inferCommand,
    evaluateCommand,
  ];
  for (const command of [...ofEmbeddings, indexCommand, workerCommand, inspectCommand, convertCommand, runCommand]) {
    let help = "";
    const made = command().configureOutput({ writeOut: (text) => (help += text) });
    made.outputHelp();
    expect(help).toMatch(new RegExp(`Examples:\n.*ndwasm ${made.name()} `));
  }
});
