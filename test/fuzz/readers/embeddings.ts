// The readers of word vectors, corpora, questions and saved models.
import { CountedCorpus } from "../../../src/embeddings/corpus/blocks.js";
import { documentFeed } from "../../../src/embeddings/corpus/documents.js";
import { sentenceFeed } from "../../../src/embeddings/corpus/sentences.js";
import { Tokenizer } from "../../../src/embeddings/corpus/tokenize.js";
import * as embeddings from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { fastTextFile } from "../../embeddings/fasttext-files.js";
import { mutateJson, mutateText, textOf, utf8 } from "../mutate.js";
import { membersOf, mutateMembers, sourceOf, zipOf } from "./containers.js";

const KEYS = ["king", "queen", "man", "woman", "größe"];
const REFUSALS = ["format", "limit", "unsupported"];

function tableOf(dim) {
  return nd.scope(() => embeddings.WordVectors.from(KEYS, nd.sin(nd.arange(KEYS.length * dim)).reshape([-1, dim])));
}

function vectorFiles(format) {
  return [1, 2, 5].map((dim) => {
    using table = tableOf(dim);
    return textOf(embeddings.encodeVectors(table, { format }));
  });
}

async function readVectors(file, dice) {
  const format = dice.oneIn(10) ? dice.pick(["text", "binary"]) : undefined;
  const limit = dice.oneIn(10) ? dice.below(4) : undefined;
  using vectors = await embeddings.loadVectors(sourceOf(dice, file), { format, limit, skipInvalid: dice.oneIn(4) });
  const { keys, size, dim, report, matrix } = vectors;
  if (matrix.shape[0] !== size || report.rows !== size + report.duplicates + report.invalidRows)
    throw new Error("the counts disagree");
  if (size > 0 && dice.oneIn(8) && matrix.data.subarray(-dim).every(Number.isFinite)) vectors.similar(keys[size - 1]);
}

const VECTOR_WORDS = [...KEYS, "new york", "B64:bmV3IHlvcms=", "B64:/w==", "B64:", "a_Az92_b", "NaN", "1.0E-4"];

export function vectorText() {
  const files = vectorFiles("text").flatMap((file) => [file, file.replace(/.*\n/, ""), file.replaceAll("\n", " \r\n")]);
  return { make: (dice) => mutateText(dice, dice.pick(files), VECTOR_WORDS), run: readVectors, refusals: REFUSALS };
}

export function vectorBinary() {
  const files = vectorFiles("binary").flatMap((file) => [file, file.replace(/(?<!^\d \d)\n/g, "")]);
  return { make: (dice) => mutateText(dice, dice.pick(files), VECTOR_WORDS), run: readVectors, refusals: REFUSALS };
}

export function vectorDl4j() {
  using table = tableOf(2);
  const stream = textOf(nd.encode(table.matrix, { format: "nd4j" }));
  const text = vectorFiles("text")[1]
    .replace("\n", " 0\n")
    .replace(/(?<=\n)\S+/g, (key) => `B64:${btoa(key)}`);
  const items = KEYS.map((word, index) => ({ word, index }));
  const listOf = (texts) => ({ VocabList: texts.map((VocabItem) => ({ VocabItem })) });
  const sound = listOf(items.map((item) => JSON.stringify(item)));
  const sequences = (list, matrix = stream) => zipOf({ "syn0.bin": matrix, "vocabulary.json": list });
  const makers = [
    (dice) => zipOf({ "syn0.txt": mutateText(dice, text, VECTOR_WORDS), "config.json": "{}" }),
    (dice) => sequences(utf8(JSON.stringify(sound)), mutateText(dice, stream, ["HALF", "INT", "BOOL"])),
    (dice) => sequences(mutateJson(dice, sound)),
    (dice) => {
      const texts = items.map((item) => (dice.oneIn(4) ? mutateJson(dice, item, KEYS) : JSON.stringify(item)));
      return sequences(utf8(JSON.stringify(listOf(texts))));
    },
  ];
  return { make: (dice) => dice.pick(makers)(dice), run: readVectors, refusals: REFUSALS };
}

export function vectorNpz() {
  using table = tableOf(2);
  const members = membersOf(embeddings.encodeVectors(table, { format: "npz" }));
  members["counts.npy"] = textOf(nd.scope(() => nd.encode(nd.ones([KEYS.length]))));
  const make = (dice) => mutateMembers(dice, members, ["keys", "ndwasm_vectors"], KEYS);
  return { make, run: readVectors, refusals: REFUSALS };
}

export function fastText() {
  const forms = [{}, { loss: 1 }, { isQuantized: true }, { isQuantized: true, loss: 4 }, { model: 2 }, { version: 0 }];
  const files = forms.map((form) => textOf(fastTextFile(form)));
  // Most changes keep the length, since one that does not is refused before the matrices are used.
  const make = (dice) => {
    const file = dice.pick(files);
    if (dice.oneIn(4)) return mutateText(dice, file, KEYS);
    const at = dice.below(dice.oneIn(4) ? file.length : 260);
    return (
      file.slice(0, at) + String.fromCharCode(dice.pick([0, 1, 2, 127, 255, dice.below(256)])) + file.slice(at + 1)
    );
  };
  const run = async (file, dice) => {
    using model = await embeddings.loadFastText(sourceOf(dice, file));
    if (!dice.oneIn(2)) return;
    model.vectors.get("kings").dispose();
    if (model.labels.length > 0) model.predict("the king and queens", { k: 5 });
  };
  return { make, run, refusals: [...REFUSALS, "argument"] };
}

const SENTENCES = ["The king’s queen, and the man.", "Größe: 12,5 cafe\u0301s İstanbul", "क्या 日本語。 😀 don't re-do"];
const SMALL = { dim: 4, epochs: 1, minCount: 1, sample: 0 };

/** Setting up a run costs far more than reading a few lines, so most corpora are only read and counted. */
function corpusReader(train, feedOf) {
  return async (file, dice) => {
    const tokenizer = dice.oneIn(50) ? "segmenter" : dice.pick(["words", "whitespace"]);
    const text = { tokenizer, keepCase: dice.oneIn(2) };
    const encoding = dice.oneIn(8) ? dice.pick(["windows-1252", "utf-16le"]) : "utf-8";
    const source = sourceOf(dice, file);
    if (dice.oneIn(50)) return (await train(source, { ...SMALL, ...text, encoding })).dispose();
    const feed = feedOf(
      { files: [{ source }] },
      new Tokenizer("train", text),
      { encoding, skipInvalid: dice.oneIn(4) },
      {},
    );
    (await CountedCorpus.read(feed, false))[Symbol.dispose]();
  };
}

const DOCUMENTS = [
  { tag: "a", text: SENTENCES[0] },
  { tag: 7, text: ["king", 12, "größe"] },
];

function jsonLines(dice) {
  const lines = DOCUMENTS.map((document) => utf8(JSON.stringify(document)));
  lines.splice(dice.below(3), 0, mutateJson(dice, dice.pick(DOCUMENTS), ["tag", "text", "\\ud800", "\\n"]));
  return lines.join(dice.pick(["\n", "\r\n"]));
}

export function corpusText() {
  const texts = ["\n", "\r\n", " "].map((end) => utf8(SENTENCES.join(end)));
  return {
    make: (dice) => mutateText(dice, dice.pick(texts)),
    run: corpusReader(embeddings.train, sentenceFeed),
    refusals: [...REFUSALS, "argument"],
  };
}

export function corpusJsonLines() {
  return {
    make: jsonLines,
    run: corpusReader(embeddings.trainDocuments, documentFeed),
    refusals: [...REFUSALS, "argument"],
  };
}

function questionReader(evaluate, files) {
  const table = tableOf(4);
  return {
    make: (dice) => mutateText(dice, utf8(dice.pick(files)), KEYS),
    run: (file, dice) => evaluate(table, sourceOf(dice, file), { keepCase: dice.oneIn(2), limit: 3 + dice.below(4) }),
    refusals: [...REFUSALS, "argument"],
  };
}

export function analogies() {
  return questionReader(embeddings.evaluateAnalogies, [
    ": family\nman king woman queen\nMAN woman king größe\n: other\na b c d\n",
    "king queen man woman\r\n",
  ]);
}

export function wordPairs() {
  return questionReader(embeddings.evaluateWordPairs, [
    "# comment\nking\tqueen\t8.5\nman\tgröße\t1\nman\tboy\t7\n",
    'a,b,score\r\n"king","man",2.5\r\nqueen,woman,3\r\n',
    "king;man;2,5\nqueen;woman;3;;\n",
  ]);
}

/** The settings are changed most often. */
const JSON_MEMBERS = ["ndwasm_model", "ndwasm_model", "ndwasm_model", "words", "tags"];
const MODEL_WORDS = ["skipgram", "cbow", "dbow", "dm", "negative", "hierarchical", "all", "own", "whitespace", "king"];

/** The members of a checkpoint from the middle of a run, and how to go on from a model like it. */
async function checkpointOf(train, corpus, options) {
  const saved = [];
  const checkpoint = (bytes) => void saved.push(bytes);
  (await train(corpus, { ...SMALL, dim: 2, epochs: 2, ...options, checkpoint })).dispose();
  return { members: membersOf(saved[0]), goOn: (more) => train(corpus, more) };
}

export async function checkpoints() {
  const seeds = [
    await checkpointOf(embeddings.train, [KEYS], { loss: "hierarchical" }),
    await checkpointOf(embeddings.train, [KEYS], { model: "cbow", deterministic: true }),
    await checkpointOf(embeddings.train, [KEYS], { subwords: { buckets: 50 } }),
    await checkpointOf(embeddings.trainDocuments, DOCUMENTS, { model: "dm", loss: "hierarchical" }),
    await checkpointOf(embeddings.trainDocuments, DOCUMENTS, { model: "dbow" }),
    await checkpointOf(embeddings.trainDocuments, DOCUMENTS, {
      phrases: { scoring: "npmi", minCount: 1, connectors: ["and", "the"], passes: 2 },
    }),
  ];
  const make = (dice) => {
    const seed = dice.below(seeds.length);
    return { seed, file: mutateMembers(dice, seeds[seed].members, JSON_MEMBERS, MODEL_WORDS) };
  };
  // What loads is used, since kernels trust a model's tables, tree and settings.
  const run = async ({ seed, file }, dice) => {
    using model = await embeddings.loadModel(sourceOf(dice, file));
    if (!dice.oneIn(8)) return;
    if (seed >= 3) model.infer(["king"], { epochs: 2 }).dispose();
    const isShort = model.settings.epochs < 10;
    (await seeds[seed].goOn(isShort && dice.oneIn(2) ? { resume: model } : { from: model, epochs: 1 })).dispose();
  };
  return { make, run, refusals: [...REFUSALS, "argument", "diverged"] };
}
