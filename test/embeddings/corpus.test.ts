import { createReadStream, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { train, trainDocuments } from "../../src/embeddings/index.js";
import { ndError, temporaryFolder } from "../support/helpers.js";
import { digestOf, digestOfTraining, inPieces, keysOf, plantedSentences, purity, QUICK } from "./corpora.js";

const bytesOf = (text) => new TextEncoder().encode(text);

test("every form of the same sentences gives the same model", async () => {
  const sentences = plantedSentences(15_000);
  const text = `${sentences.join("\n")}\n`;
  const folder = temporaryFolder();
  const write = (name, contents) => {
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  };
  mkdirSync(join(folder, "parts/b"), { recursive: true });
  const parts = [
    write("parts/a.txt", sentences.slice(0, 99).join("\n")),
    write("parts/b/c", gzipSync(sentences.slice(99).join("\n"))),
  ];
  write("parts/.DS_Store", "\0\0");
  async function* once() {
    yield* sentences;
  }
  const forms = [
    sentences.map((sentence) => sentence.split(" ")),
    once(),
    sentences.values(),
    write("corpus.txt", text),
    write("corpus.gz", gzipSync(text)),
    createReadStream(join(folder, "corpus.gz")),
    write("corpus.zip", zipSync({ "README.md": bytesOf("no words"), text8: bytesOf(text) })),
    inPieces(zipSync({ "a.txt": bytesOf(text) }), 5000),
    bytesOf(text),
    new Blob([text]),
    new Response(text),
    { files: parts },
    join(folder, "parts"),
  ];
  // The digest depends on every word and on its place, however little is learnt.
  const options = { window: 1, negatives: 1 };
  const expected = await digestOfTraining(sentences, options);
  for (const form of forms) expect(await digestOfTraining(form, options)).toBe(expected);
});

test("extensions pick a folder's files, and the error for a picture among them says so", async () => {
  const folder = temporaryFolder();
  const contents = {
    "a.MD": "one one",
    "b.txt": "two two",
    "c.cmd": "three three",
    "d.png": Uint8Array.of(0x89, 0x50),
  };
  for (const [name, content] of Object.entries(contents)) writeFileSync(join(folder, name), content);
  expect(await keysOf(folder, { extensions: ["md", ".txt"] })).toEqual(["one", "two"]);
  expect(await keysOf({ files: [folder, join(folder, "c.cmd")] }, { extensions: ["md"] })).toEqual(["one", "three"]);
  await expect(keysOf(folder)).rejects.toThrow(ndError("format", /d\.png" is not UTF-8 .* extensions option/));
  await expect(keysOf(folder, { extensions: ["rst"] })).rejects.toThrow(ndError("io", /no files that end in ".rst"/));
  await expect(keysOf(folder, { extensions: "md" })).rejects.toThrow(ndError("argument", /must be a list/));
});

test("a file too large to keep between epochs trains as one that is kept", async () => {
  const bytes = bytesOf(`${plantedSentences(1000).join("\n")}\n`.repeat(800));
  const options = { dim: 1, sample: 1e-7 };
  let reads = 0;
  const file = new (class extends Blob {
    stream() {
      reads++;
      return super.stream();
    }
  })([bytes]);
  expect(await digestOfTraining(file, options)).toBe(await digestOfTraining(inPieces(bytes, 1 << 20), options));
  expect(reads).toBe(3);
});

test.each([
  ["is cut short", "a b\n"],
  ["gains a word", "a c\n"],
])("a large file that %s between epochs is an error", async (_, later) => {
  const path = join(temporaryFolder(), "corpus.txt");
  writeFileSync(path, "a b\n".repeat(3_000_000));
  const checkpoint = () => writeFileSync(path, later);
  await expect(train(pathToFileURL(path), { dim: 1, sample: 1e-9, checkpoint })).rejects.toThrow(
    ndError("io", /the corpus changed/),
  );
});

describe("text as people save it gives the model of clean text", () => {
  const clean = "le café n'est pas très chaud\nπολύ ζεστός καφές 𐐨𐐩\nle thé est chaud\n";
  const utf16 = Buffer.from(`\ufeff${clean}`, "utf16le");
  test.each([
    ["a BOM", bytesOf(`\ufeff${clean}`)],
    ["CRLF", bytesOf(clean.replaceAll("\n", "\r\n"))],
    ["bare CR", bytesOf(clean.replaceAll("\n", "\r"))],
    ["blank lines and no last newline", bytesOf(`\n \n${clean.trim().replaceAll("\n", "\n\n\t\n")}`)],
    ["tabs and no-break spaces", bytesOf(clean.replaceAll(" ", "\t\u00a0"))],
    ["capitals", bytesOf(clean.toUpperCase())],
    ["decomposed accents", bytesOf(clean.normalize("NFD"))],
    ["curly apostrophes", bytesOf(clean.replaceAll("'", "’"))],
    ["UTF-16, when named", utf16, "utf-16le"],
  ])("%s, also when a stream is cut inside characters", async (_, bytes, encoding) => {
    for (const tokenizer of ["words", "whitespace", "segmenter"]) {
      const expected = await digestOfTraining(bytesOf(clean), { tokenizer });
      expect(await digestOfTraining(bytes, { tokenizer, encoding })).toBe(expected);
      expect(await digestOfTraining(inPieces(bytes, 1), { tokenizer, encoding })).toBe(expected);
    }
  });

  test("another encoding works when named, and otherwise the error names the option", async () => {
    const latin = Buffer.from("un café noir", "latin1");
    expect(await keysOf(latin, { encoding: "windows-1252" })).toEqual(["un", "café", "noir"]);
    for (const bytes of [latin, utf16, utf16.subarray(2, 12), bytesOf("café").subarray(0, 4)]) {
      await expect(keysOf(bytes)).rejects.toThrow(ndError("format", /is not UTF-8 text .* encoding option/));
    }
    await expect(keysOf(bytesOf("a\0b"))).rejects.toThrow(ndError("format", /has a NUL character/));
  });
});

test.each([
  ["hello world", {}, ["hello", "world"]],
  ["क्या है", {}, ["क्या", "है"]],
  ["Dampf\u00adschiff dampfschiff \u00adab\u00ad", {}, ["dampfschiff", "ab"]],
  ["a\u2060b c\u200ed e\ufefff g\u200bh", {}, ["ab", "cd", "ef", "g", "h"]],
  ["Dampf\u00adschiff ab", { tokenizer: "whitespace" }, ["dampfschiff", "ab"]],
  ["col·lecció ·a b· c··d 2·3 马克·吐温", {}, ["col·lecció", "a", "b", "c", "d", "2", "3", "马克", "吐温"]],
  [
    'o‘zbek ‘so’ צה״ל צה"ל "a"b ג׳ק ١٬٠٠٠ ինչո՞ւ',
    {},
    ["o‘zbek", "so", "צה״ל", 'צה"ל', "a", "b", "ג׳ק", "١٬٠٠٠", "ինչո՞ւ"],
  ],
  ["a\u200c\u200db c\u200c x‿y ᠠ\u180eᠠ", {}, ["a\u200c\u200db", "c", "x‿y", "ᠠ\u180eᠠ"]],
  ["1,2 a.b c:d", {}, ["1", "2", "a", "b", "c", "d"]],
  ["'Don't—stop,' 3 new_york e-mail ❤️ می‌خواهم", {}, ["don't", "stop", "3", "new_york", "e", "mail", "می‌خواهم"]],
  ["C++ and c#, Too", { tokenizer: "whitespace" }, ["c++", "and", "c#,", "too"]],
  ["Apple apple", { keepCase: true }, ["Apple", "apple"]],
  ["我们喜欢北京。", { tokenizer: "segmenter" }, ["我们", "喜欢", "北京"]],
  ["New York|Oslo", { tokenizer: (text) => text.split("|") }, ["New York", "Oslo"]],
])("splits %s", async (sentence, options, words) => {
  expect(await keysOf([sentence], options)).toEqual(words);
  expect(await keysOf(bytesOf(sentence), options)).toEqual(words);
});

test("the scanner and the lexicon agree with a pattern and a Set", async () => {
  const unit = fc.constantFrom(..."aab _1é\u0301'\u200d.\0字", "𐐨", "😀", "aaaaaaa");
  const property = fc.asyncProperty(fc.string({ unit, maxLength: 200, size: "max" }), async (text) => {
    const words = `x x ${text}`
      .normalize("NFC")
      .match(/[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*(?:(?:'\u200d*|\u200d+)[\p{L}\p{N}\p{M}_]+)*/gu);
    expect((await keysOf([`x x ${text}`], { epochs: 1 })).toSorted()).toEqual([...new Set(words)].sort());
  });
  await fc.assert(property, { numRuns: 60 });
  const many = Array.from({ length: 20_000 }, (_, index) => `${"\0".repeat(index % 9)}${index}`);
  expect(await keysOf([many, many], { epochs: 1 })).toEqual(many);
});

test("one line of millions of words is all trained", async () => {
  const tail = Array.from({ length: 10 }, (_, topic) => plantedSentences(1, { length: 3000, firstTopic: topic }));
  using model = await train(bytesOf(`${"padding ".repeat(2_000_000)}${tail.join(" ")}`), { dim: 16, epochs: 2 });
  expect(model.vectors.size).toBe(121);
  expect(purity(model.vectors, model.vectors.keys.slice(1))).toBeGreaterThan(0.95);
});

test("refuses what is no corpus, naming the cause", async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, ".hidden"), "a b");
  const refusals = [
    [join(folder, "missing.txt"), "io", /missing.txt": no such file/],
    [folder, "io", /has no files/],
    [[], "argument", /the corpus is empty/],
    [bytesOf(" ...\n"), "argument", /the corpus is empty/],
    [gzipSync("a b c ".repeat(99)).subarray(0, 30), "format", /gzip/],
    [["a", 5], "argument", /sentence 1 must be a string or an array of tokens, got 5/],
    [[["a", null]], "argument", /sentence 0 has the token null/],
    [[["\ud800"]], "argument", /well-formed/],
    [Buffer.from("BZh91AY&SY\x01\x02"), "unsupported", /bzip2/],
    [Buffer.from("\xfd7zXZ\0\0", "latin1"), "unsupported", /with xz/],
    [Buffer.from("28b52ffd0458", "hex"), "unsupported", /zstd/],
    [
      inPieces(bytesOf("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"), 3),
      "unsupported",
      /Git LFS/,
    ],
    [zipSync({ "a.txt": bytesOf("a b"), "b.txt": bytesOf("a b") }), "format", /zip of \["a.txt", "b.txt"]/],
    [{ files: [folder], encoding: "latin1" }, "argument", /unknown option "encoding"/],
    ["the cat sat".split(" "), "argument", /no sentence has two words.*a sentence is/],
    ["the well-fed cat sat.\nThe dog sat too".split(" "), "argument", /few sentences have two words/],
    [bytesOf("one\nword\neach\n"), "argument", /no sentence has two words/],
    [42, "argument", /expected a path/],
    [createReadStream(join(folder, ".hidden"), "utf8"), "argument", /byte stream gave "a b"/],
    [bytesOf("x".repeat(2 ** 24 + 1)), "limit", /no space or line break/],
  ];
  for (const [corpus, code, message] of refusals)
    await expect(train(corpus, QUICK)).rejects.toThrow(ndError(code, message));
  await expect(keysOf(["a b"], { tokenizer: (text) => text })).rejects.toThrow(
    ndError("argument", /must return a list/),
  );
});

test("words whose neighbours are all too rare are refused, and a few pairs among single items are not", async () => {
  await expect(keysOf(["a b", "a c"], { minCount: 2 })).rejects.toThrow(ndError("argument", /two words that reach/));
  expect(await keysOf([["a"], ["a"], ["a"], ["a", "b"]])).toEqual(["a", "b"]);
});

describe("a damaged character", () => {
  const lines = Array(9000).fill("très chaud");
  const damaged = (line, end, bad) =>
    Buffer.concat([bytesOf(lines.slice(0, line).join(end)), bad, bytesOf(["", ...lines.slice(line), ""].join(end))]);

  test.each(["\n", "\r\n", "\r"])("is an error that names its line, when lines end in %j", async (end) => {
    for (const line of [1, 2, 2731, 8999]) {
      for (const bad of [Uint8Array.of(0xe2, 0x82), Uint8Array.of(0)]) {
        const message = new RegExp(`in line ${line}[;,].*skipInvalid`);
        await expect(keysOf(damaged(line, end, bad))).rejects.toThrow(ndError("format", message));
        await expect(keysOf(inPieces(damaged(line, end, bad), 997))).rejects.toThrow(ndError("format", message));
      }
    }
  });

  test("is dropped and counted with skipInvalid", async () => {
    const file = Buffer.concat([damaged(5, "\n", Uint8Array.of(0xe2, 0x82)), Uint8Array.of(0, 0xc3)]);
    using model = await train(file, { ...QUICK, skipInvalid: true });
    expect([digestOf(model.vectors), model.invalidCharacters]).toEqual([await digestOfTraining(lines), 3]);
    const line = Buffer.from('{"tag":1,"text":"a\xffb c"}', "latin1");
    using documents = await trainDocuments(line, { ...QUICK, model: "dm", skipInvalid: true });
    expect([documents.vectors.keys, documents.invalidCharacters]).toEqual([["ab", "c"], 1]);
  });
});

test.each(["words", "whitespace", "segmenter"])("a long sentence is cut between %s only", async (tokenizer) => {
  const tokens = Array.from({ length: 40_000 }, (_, index) => `word${index % 7}`);
  expect(await digestOfTraining([tokens.join(" ")], { tokenizer })).toBe(await digestOfTraining([tokens]));
});
