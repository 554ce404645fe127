// The kernels that read a corpus, against the host's tokenizer run over each whole line.
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { CountedCorpus } from "../../src/embeddings/corpus/blocks.js";
import { Lexicon } from "../../src/embeddings/corpus/lexicon.js";
import { sentenceFeed } from "../../src/embeddings/corpus/sentences.js";
import { Tokenizer } from "../../src/embeddings/corpus/tokenize.js";
import { finish } from "../../src/io/reading.js";
import { effort } from "../support/effort.js";
import { ndError, seeded, useMemoryLimit, useThreads } from "../support/helpers.js";
import { inPieces } from "./corpora.js";

const bytesOf = (text) => new TextEncoder().encode(text);
const fileOf = (source) => ({ files: [{ source }] });

async function read(input, options = {}, decoding = {}) {
  const feed = sentenceFeed(input, new Tokenizer("train", options), { encoding: "utf-8", ...decoding });
  using corpus = await CountedCorpus.read(feed, false);
  const { words, counts } = await finish(corpus.lexicon.toCounts());
  const { kept, checksum, longestSentence, invalidCharacters } = corpus;
  return { words, counts: [...counts], kept, checksum, longestSentence, invalidCharacters, total: corpus.words };
}

/** The words by first appearance, their counts, and the tokens of each line. */
function expectedOf(text, options) {
  const [ids, counts, tokens] = [new Map(), [], []];
  const [tokenizer, decoder] = [new Tokenizer("train", options), new TextDecoder("utf-8", { ignoreBOM: true })];
  for (const line of text.split(/[\r\n]/)) {
    const first = tokens.length;
    const word = ({ bytes }, start, end) => {
      const key = decoder.decode(bytes.subarray(start, end));
      if (!ids.has(key)) ids.set(key, counts.push(0) - 1);
      if (tokens.length === first) tokens.push(-2);
      tokens.push(ids.get(key));
      counts[ids.get(key)]++;
    };
    tokenizer.feedText(line, { word }, false);
  }
  return { words: [...ids.keys()], counts, tokens };
}

async function expectReads(input, text, options) {
  const { words, counts, kept } = await read(input, options);
  const actual = { words, counts, tokens: kept.flatMap((block) => [...block]) };
  // Comparing strings is many times as fast.
  if (JSON.stringify(actual) !== JSON.stringify(expectedOf(text, options)))
    expect(actual).toEqual(expectedOf(text, options));
}

const UNITS = [
  ...`aaAbZz@[\`{ \t\n\r\v\x01\x7f_1''".,Σσİé\u0301’\u00ad\u200d\ufeff\u00a0\u3000·צ字。，`,
  ...["  ", " ", "𐐀", "😀", "aaaaaaa", "Fifteen_letters", "sixteen_letters_", "привет"],
];
const SETTINGS = [{}, { keepCase: true }, { rules: 1 }, { tokenizer: "whitespace" }, { tokenizer: "segmenter" }];

afterEach(() => vi.restoreAllMocks());

test.each(SETTINGS)("any text has the tokenizer's words, in any pieces, with %o", async (options) => {
  const texts = fc.string({ unit: fc.constantFrom(...UNITS), maxLength: 120, size: "max" });
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 200 }), async (text, size) => {
    await expectReads(fileOf(inPieces(bytesOf(text), size)), text, options);
    await expectReads({ items: text.split(/[\r\n]/) }, text, options);
  });
  await fc.assert(property, { numRuns: effort(60, 5000) });
});

/** Lines of runs that come again and again, among others that never do. */
function longText(lines) {
  const random = seeded(1);
  const pick = (list) => list[Math.floor(random() ** 2 * list.length)];
  const fresh = () => Array.from({ length: 1 + random() * 5 }, () => pick(UNITS)).join("");
  const common = Array.from({ length: 3000 }, fresh);
  const run = () => (random() < 0.1 ? fresh() + Math.floor(random() * 1e6) : pick(common));
  return Array.from({ length: lines }, () => Array.from({ length: random() * 30 }, run).join(" ")).join("\n");
}

describe("a text of many batches and blocks", () => {
  const text = longText(16_000);

  test.each([1, 3])("has the tokenizer's words on %i threads", async (threads) => {
    await useThreads(threads);
    await expectReads(fileOf(bytesOf(text)), text, {});
    await expectReads({ items: text.split(/[\r\n]/) }, text, { tokenizer: "whitespace", keepCase: true });
  });

  test("has them in a small memory, where the known runs are forgotten again and again", async () => {
    useMemoryLimit(12 << 20);
    await expectReads(fileOf(bytesOf(text)), text, {});
  });

  test("is the merge of its stretches", async () => {
    const cut = text.indexOf("\n", text.length / 3);
    using merged = new Lexicon();
    for (const stretch of [text.slice(0, cut), text.slice(cut)]) {
      const { words, counts } = await read(fileOf(bytesOf(stretch)));
      const ids = await finish(merged.merge({ words, counts: Float64Array.from(counts) }));
      expect((await finish(merged.wordsOf(ids))).join(" ")).toBe(words.join(" "));
    }
    const [whole, { words, counts }] = [await read(fileOf(bytesOf(text))), await finish(merged.toCounts())];
    expect([words.join(" "), counts.join()]).toEqual([whole.words.join(" "), whole.counts.join()]);
  });
});

test("blocks and their checksum are those that stored checkpoints count on", async () => {
  const line = (length, step) => Array.from({ length }, (_, index) => `w${(index * step) % 1009}`).join(" ");
  const lines = [line(131_000, 1), line(70, 2), line(5, 3), line(300_000, 5), line(9, 7)];
  const { kept, checksum, longestSentence, total } = await read(fileOf(bytesOf(lines.join("\n"))));
  expect(kept.map(({ length }) => length)).toEqual([131_072, 141_073, 141_073, 17_873]);
  expect([checksum, longestSentence, total]).toEqual([952_301_242, 300_000, 431_084]);
});

test("the bytes that need no decoder are exactly those that it passes", async () => {
  const edges = [0, 0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbd, 0xbf];
  const leads = [0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xfd, 0xfe, 0xff];
  const sequence = fc.tuple(fc.constantFrom(0x41, ...leads), fc.array(fc.constantFrom(...edges), { maxLength: 3 }));
  const property = fc.asyncProperty(sequence, fc.nat(17), async ([lead, rest], shift) => {
    const bytes = Uint8Array.from([...bytesOf(`a ${"b".repeat(shift)}`), lead, ...rest, 0x20]);
    const text = new TextDecoder().decode(bytes);
    const clean = text.replace(/[\ufffd\0]/g, "");
    const { words, invalidCharacters } = await read(fileOf(bytes), { tokenizer: "whitespace" }, { skipInvalid: true });
    expect(words).toEqual(expectedOf(clean, { tokenizer: "whitespace" }).words);
    expect(invalidCharacters).toBe(text.length - clean.length);
  });
  await fc.assert(property, { numRuns: effort(400, 50_000), examples: [[[0xef, [0xbf, 0xbd]], 0]] });
  expect((await read(fileOf(bytesOf("a \ufffd b")), { tokenizer: "whitespace" })).words).toEqual(["a", "\ufffd", "b"]);
});

test("a damaged byte far into a file is named by its line", async () => {
  const bytes = Buffer.concat([bytesOf("très chaud\n".repeat(70_000)), Uint8Array.of(0xc3, 0x0a, 0x61, 0x0a)]);
  await expect(read(fileOf(bytes))).rejects.toThrow(ndError("format", /in line 70001;/));
});

test.each([
  ["Chinese with no space or line break", "我们喜欢北京。".repeat(30_000), ["我们喜欢北京"], [30_000]],
  ["a list with no space", "1,2;".repeat(150_000), ["1", "2"], [150_000, 150_000]],
  ["one that ends in an accent", `${"1,2;".repeat(150_000)}é`, ["1", "2", "é"], [150_000, 150_000, 1]],
  ["a huge word", `${"X".repeat(2e6)} ${"x".repeat(2e6)}`, ["x".repeat(2e6)], [2]],
])("reads %s", async (_, text, words, counts) => {
  for (const input of [fileOf(bytesOf(text)), { items: [text] }]) {
    const found = await read(input);
    expect([found.words.join(" ") === words.join(" "), found.counts]).toEqual([true, counts]);
  }
});

test("a long line with no space is sent in many steps, between which there can be pauses", async () => {
  const feed = sentenceFeed(fileOf(bytesOf("é".repeat(1e6))), new Tokenizer("train", {}), { encoding: "utf-8" });
  let steps = 0;
  for await (const _ of feed.send({ addPart() {}, endSentence() {} })) steps++;
  expect(steps).toBeGreaterThan(7);
});

test("words whose hashes collide stay apart", async () => {
  // With a secret of zero, the digest of 16 bytes is zero wherever every second group of four is.
  vi.spyOn(Math, "random").mockReturnValue(0);
  const words = Array.from({ length: 300 }, (_, index) => `${1000 + index}\0\0\0\0`).flatMap((word) => [
    word,
    word.repeat(4),
  ]);
  const found = await read({ items: [words, words] });
  expect([found.words, found.counts]).toEqual([words, words.map(() => 2)]);
});
