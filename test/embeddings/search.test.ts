import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluateAnalogies, evaluateWordPairs, saveVectors, WordVectors } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { dot } from "../aggregates/reference.js";
import { effort } from "../support/effort.js";
import {
  expectClose,
  ndError,
  randomArray,
  scoped,
  seeded,
  temporaryFolder,
  useMemoryLimit,
  useThreads,
} from "../support/helpers.js";
import { runPython } from "../support/outside.js";

const tableOf = (rows) => nd.scope(() => WordVectors.from(Object.keys(rows), nd.array(Object.values(rows))));
const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

test("finds the exact top k, for one query and for many, on tables of any size", async () => {
  await useThreads(3);
  const sizes = fc.oneof(fc.integer({ min: 1, max: 12 }), fc.constantFrom(255, 256, 257, 9000));
  const property = scoped((size, dim, k, everyOther, seed) => {
    const matrix = randomArray(seeded(seed), [size, dim], "float32");
    const queries = randomArray(seeded(seed + 1), [3, dim]);
    const rows = matrix.toArray();
    const vectors = WordVectors.from([...rows.keys()], matrix.copy({ order: "f" }));
    const options = { k, filter: everyOther ? (key) => key % 2 === 1 : undefined };
    const together = vectors.similarMany(queries, options);
    queries.toArray().forEach((query, index) => {
      const scores = rows.map((row) => cosine(row, query));
      const best = scores
        .filter((_, row) => !everyOther || row % 2 === 1)
        .sort((a, b) => b - a)
        .slice(0, k);
      for (const found of [together[index], vectors.similar(query, options)]) {
        expectClose(
          found.map(({ score }) => score),
          best,
          1e-6,
        );
        expectClose(
          found.map(({ key }) => scores[key]),
          best,
          1e-6,
        );
        expect(new Set(found.map(({ key }) => key)).size).toBe(found.length);
      }
    });
  });
  fc.assert(fc.property(sizes, fc.integer({ min: 1, max: 37 }), fc.nat(20), fc.boolean(), fc.nat(), property), {
    numRuns: effort(50, 500),
  });
});

test(
  "answers more queries than one pass takes",
  scoped(() => {
    const matrix = randomArray(seeded(1), [900, 8]);
    const vectors = WordVectors.from([...Array(900).keys()], matrix);
    expect(vectors.similarMany(matrix, { k: 1 }).map(([{ key }]) => key)).toEqual(vectors.keys);
  }),
);

test("ranking a whole table needs no more memory on many threads", async () => {
  useMemoryLimit(16 << 20);
  await useThreads(6);
  nd.scope(() => {
    const vectors = WordVectors.from([...Array(100_000).keys()], randomArray(seeded(1), [100_000, 2], "float32"));
    const scores = vectors.similar(0, { k: 1e9 }).map(({ score }) => score);
    expect(scores.length).toBe(99_999);
    expect(scores.every((score, place) => place === 0 || score <= scores[place - 1])).toBe(true);
  });
});

test(
  "an analogy weighs its terms by direction, and leaves out its own keys",
  scoped(() => {
    const vectors = tableOf({ king: [9, 9, 0], man: [1, 0, 0], woman: [0, 0, 1], queen: [0, 1, 1], prince: [1, 1, 0] });
    const found = vectors.similar({ positive: ["king", "woman"], negative: ["man"] });
    expect(found.map(({ key }) => key)).toEqual(["queen", "prince"]);
    expect(found[0].score).toBeCloseTo(cosine([Math.SQRT1_2 - 1, Math.SQRT1_2, 1], [0, 1, 1]), 6);
    expect(vectors.similarity("king", [1, 0, 0])).toBeCloseTo(Math.SQRT1_2, 6);
  }),
);

test(
  "a row's length does not matter, even where its square overflows or underflows",
  scoped(() => {
    const vectors = tableOf({ a: [1, 0], huge: [4e30, 3e30], tiny: [3e-30, 4e-30], faint: [-3e-21, 4e-21] });
    const expected = [0.8, 0.6, -0.6].map((score) => expect.closeTo(score, 6));
    for (const found of [vectors.similar("a"), ...vectors.similarMany(["a", "a"])]) {
      expect(found.map(({ score }) => score)).toEqual(expected);
    }
  }),
);

test(
  "a zero vector scores 0, ties go to the earlier row, and NaN is never found",
  scoped(() => {
    const vectors = tableOf({ a: [1, 0], zero: [0, 0], broken: [Number.NaN, 1], across: [0, -1], away: [-1, 0] });
    expect(vectors.similar("a")).toEqual([
      { key: "zero", score: 0 },
      { key: "across", score: 0 },
      { key: "away", score: -1 },
    ]);
    expect(vectors.similar("zero", { k: 1 })).toEqual([{ key: "a", score: 0 }]);
    expect(vectors.similarity("zero", "a")).toBe(0);
    expect(() => vectors.similar("broken")).toThrow(ndError("argument", /the vector of "broken" holds NaN/));
  }),
);

test(
  "sees a change to the matrix",
  scoped(() => {
    const vectors = tableOf({ a: [1, 0], b: [0, 1] });
    vectors.similar("a");
    nd.copyTo(vectors.matrix.slice(1), nd.array([5, 0]));
    expect(vectors.similar("a")).toEqual([{ key: "b", score: 1 }]);
  }),
);

test(
  "the mean of a text is that of its known words, each as it is written or else in lower case",
  scoped(() => {
    const vectors = tableOf({ red: [3, 0], wine: [0, 6], Red: [1, 1], Paris: [8, 2] });
    expect(vectors.mean("RED, red WINE, please").toArray()).toEqual([2, 2]);
    expect(vectors.mean("Red wine in Paris").toArray()).toEqual([3, 3]);
    expect(vectors.mean("Red WINE", { keepCase: true }).toArray()).toEqual([1, 1]);
    expect(vectors.mean(["Red", "WINE"]).toArray()).toEqual([1, 1]);
    expect(() => vectors.mean("beer")).toThrow(ndError("argument", /no known word/));
  }),
);

test(
  "the mean of a very long text loses no accuracy",
  scoped(() => {
    const mean = tableOf({ a: [0.1, 0], b: [0, 0.3] }).mean("a a b ".repeat(100_000));
    expect(mean.dtype).toBe("float32");
    expectClose(mean.toArray(), [0.2 / 3, 0.1], 2e-8);
  }),
);

test(
  "refuses bad queries and tables, and suggests near spellings",
  scoped(() => {
    const vectors = tableOf({ receive: [1, 0], deceive: [0, 1], paris: [1, 1] });
    expect(() => vectors.similar("recieve")).toThrow(
      ndError("index", /"recieve" is not among the 3 keys; did you mean "receive"\?/),
    );
    expect(() => vectors.get("eceive")).toThrow(ndError("index", /did you mean "receive" or "deceive"\?/));
    expect(() => vectors.get("Paris")).toThrow(ndError("index", /did you mean "paris"\?/));
    expect(() => vectors.get("zzz")).toThrow(ndError("index", /3 keys$/));
    expect(() => vectors.similar([1, 2, 3])).toThrow(ndError("shape", /vector of 2/));
    expect(() => vectors.similar([1, Number.NaN])).toThrow(ndError("argument", /NaN/));
    expect(() => vectors.similar(["paris"])).toThrow(ndError("argument", /pass { positive: \["paris"] }/));
    expect(() => vectors.similar({ positive: [] })).toThrow(ndError("argument", /at least one term/));
    expect(() => vectors.similar("paris", { k: -1 })).toThrow(ndError("argument", /k must/));
    expect(() => WordVectors.from(["a", "a"], nd.zeros([2, 1]))).toThrow(ndError("argument", /rows 0 and 1/));
    expect(() => WordVectors.from(["a"], nd.zeros([2, 1]))).toThrow(ndError("shape"));
    vectors.dispose();
    expect(() => vectors.similar("paris")).toThrow(ndError("disposed"));
  }),
);

test(
  "keys, queries and text are normalised alike, and an exact key comes first",
  scoped(() => {
    const forms = [
      ["don’t", "don't"],
      ["cafe\u0301", "café"],
      ["Dampf\u00adschiff", "Dampfschiff"],
    ];
    for (const [key, typed] of forms.flatMap((pair) => [pair, pair.toReversed(), [pair[0], pair[0]]])) {
      const vectors = tableOf({ [key]: [2, 0], x: [0, 2] });
      expect([vectors.keys[0], vectors.has(typed), vectors.get(typed).toArray()]).toEqual([key, true, [2, 0]]);
      expect(vectors.similar(typed)).toEqual([{ key: "x", score: 0 }]);
      for (const text of [`${typed} x`, `(${typed}),x`, [typed, "x"]])
        expect(vectors.mean(text).toArray()).toEqual([1, 1]);
    }
    expect(
      tableOf({ "don't": [1], "don’t": [2] })
        .mean("don’t")
        .toArray(),
    ).toEqual([2]);
  }),
);

test.each([
  ["c++", ["c++"]],
  ["(C++), c.", ["c++", "c"]],
  ["c/c++ , c#?", ["c", "c++", "c#"]],
  ["U.S. e-mail, re-mail", ["u.s.", "e-mail", "mail"]],
  ["abc++ mail😀", ["mail", "😀"]],
  ["我们喜欢北京。", ["我们", "北京"]],
])("the mean of %j takes the longest keys", (text, keys) =>
  nd.scope(() => {
    const all = ["c", "c++", "c#", "u.s.", "e", "mail", "e-mail", ",", "😀", "我们", "北京"];
    const vectors = WordVectors.from(all, nd.eye(all.length));
    expect(vectors.mean(text).toArray()).toEqual(vectors.mean(keys).toArray());
  }),
);

test(
  "a filter that is not synchronous is refused",
  scoped(() => {
    const vectors = tableOf({ a: [1, 0], private: [1, 1] });
    for (const filter of [async (key) => key !== "private", () => Promise.reject(new Error("later"))]) {
      expect(() => vectors.similar("a", { filter })).toThrow(ndError("argument", /filter must be synchronous/));
    }
  }),
);

describe("evaluation", () => {
  /** Found without importing gensim, which takes a second. */
  const GENSIM_FOLDER =
    'import importlib.util; print(importlib.util.find_spec("gensim").submodule_search_locations[0])';
  const SCORES = `import json, sys
from gensim.models import KeyedVectors
path, questions, pairs, limit = sys.argv[1:]
vectors = KeyedVectors.load_word2vec_format(path, binary=True)
accuracy, sections = vectors.evaluate_word_analogies(questions, restrict_vocab=int(limit))
pearson, spearman, skipped = vectors.evaluate_word_pairs(pairs, restrict_vocab=int(limit))
counts = [[s["section"], len(s["correct"]), len(s["correct"]) + len(s["incorrect"])] for s in sections[:-1]]
print(json.dumps([accuracy, counts, pearson.statistic, spearman.statistic, skipped / 100]))`;

  test("matches gensim on its own question sets", async (context) => {
    const [folder, data] = [
      temporaryFolder(),
      join(runPython(context, ["-c", GENSIM_FOLDER]).trim(), "test/test_data"),
    ];
    const linesOf = (path) => readFileSync(path, "utf8").trim().split("\n");
    const [questions, pairs] = [join(folder, "questions.txt"), join(data, "wordsim353.tsv")];
    // gensim answers one question at a time, so the quick form asks a share of each section.
    const isAsked = (line, index) => line.startsWith(":") || index % effort(7, 1) === 0;
    writeFileSync(questions, linesOf(join(data, "questions-words.txt")).filter(isAsked).join("\n"));
    const rows = [questions, pairs]
      .flatMap(linesOf)
      .flatMap((line) => (/^[:#]/.test(line) ? [] : [line.trim().split(/\s+/)]));
    // Noise, but with the two words of each half of a question near each other, so that some answers are right.
    const random = seeded(1);
    const noise = () => Array.from({ length: 12 }, () => random() - 0.5);
    const planted = {};
    for (const [a, b] of rows.flatMap((row) => (row.length === 4 ? [row.slice(0, 2), row.slice(2)] : [row]))) {
      planted[a] ??= noise();
      planted[b] ??= noise().map((value, index) => 0.5 * value + planted[a][index]);
      if (random() < 0.01) planted[b.toUpperCase()] ??= planted[b].map((value) => value + 0.01);
    }
    using vectors = tableOf(planted);
    const path = join(folder, "vectors.bin");
    await saveVectors(path, vectors);
    const limit = vectors.size - 100;
    const [accuracy, counts, ...pairScores] = JSON.parse(
      runPython(context, ["-c", SCORES, path, questions, pairs, String(limit)]),
    );

    const analogies = await evaluateAnalogies(vectors, questions, { limit });
    const { pearson, spearman, skippedShare } = await evaluateWordPairs(vectors, pairs, { limit });
    expect(accuracy).toBeGreaterThan(0.05);
    expect(analogies.sections.map(({ name, correct, answered }) => [name, correct, answered])).toEqual(counts);
    expectClose([analogies.accuracy, pearson, spearman, skippedShare], [accuracy, ...pairScores], 1e-5);
  });

  const compass = { north: [0, 1], east: [1, 0], northeast: [1, 1], south: [0, -1], southeast: [1, -1] };

  test("counts what it skipped, and names a malformed line", async () => {
    using vectors = tableOf(compass);
    const text =
      "\ufeff: turns\r\n\r\nNorth northeast south southeast\r\nnorth south east west\r\nnorth northeast south east";
    expect(await evaluateAnalogies(vectors, Buffer.from(text))).toMatchObject({
      accuracy: 0.5,
      answered: 2,
      skipped: 1,
      skippedShare: 1 / 3,
    });
    await expect(evaluateAnalogies(vectors, Buffer.from(`${text}\r\na b c`))).rejects.toThrow(
      ndError("format", /line 6 .* four words/),
    );
    await expect(evaluateWordPairs(vectors, Buffer.from("a\tb\t1\nc\td\tlow"))).rejects.toThrow(
      ndError("format", /line 2/),
    );
    await expect(evaluateWordPairs(vectors, Buffer.from("# none"))).rejects.toThrow(ndError("format", /no word pairs/));
  });

  test.each([
    [evaluateWordPairs, "up down 1", /none of the 1 pairs .* among the 5 keys/],
    [evaluateWordPairs, "up down 1\nnorth east 2", /only 1 of the 2 pairs/],
    [evaluateWordPairs, "north south 2\nnorth east 2", /the same score/],
    [evaluateAnalogies, "north south up down", /none of the 1 questions/],
  ])("gives no score where there is none: %#", async (evaluate, text, message) => {
    using vectors = tableOf(compass);
    await expect(evaluate(vectors, Buffer.from(text))).rejects.toThrow(ndError("argument", message));
  });

  test.each(["NaN", "n/a", "#DIV/0!", "about 7"])("a first row with the score %s is no header", async (score) => {
    using vectors = tableOf(compass);
    const text = `north,east,${score}\nnorth,south,0\nnorth,northeast,7`;
    await expect(evaluateWordPairs(vectors, Buffer.from(text))).rejects.toThrow(ndError("format", /line 1 /));
  });

  test("does not guess which of two columns is the score", async () => {
    using vectors = tableOf(compass);
    await expect(
      evaluateWordPairs(vectors, Buffer.from("word1,word2,similarity,relatedness\na,b,1,2")),
    ).rejects.toThrow(ndError("format", /line 1 .*\["similarity", "relatedness"]/));
  });

  test("finds the answers that one search of a large table finds", async () => {
    const random = seeded(3);
    using matrix = nd.array(
      Float32Array.from({ length: 40_000 * 4 }, () => random() - 0.5),
      { shape: [40_000, 4] },
    );
    using vectors = WordVectors.from([...Array(40_000).keys()], matrix);
    const asked = Array.from({ length: 400 }, (_, row) => [row, row + 1000, row + 30_000]);
    const answers = vectors.similarMany(
      asked.map(([a, b, c]) => ({ positive: [b, c], negative: [a] })),
      { k: 1 },
    );
    const text = asked.map((rows, index) => `${rows.join(" ")} ${answers[index][0].key}\n`).join("");
    expect(await evaluateAnalogies(vectors, Buffer.from(text))).toMatchObject({ correct: 400, accuracy: 1 });
  });

  test.each([
    "north\teast\t2.5\nnorth\tsouth\t0\nnorth\tnortheast\t7\nup\tdown\t1",
    "# scores\nnorth east 2.5\nnorth  south 0\nnorth northeast 7\nup down 1",
    'Word 1,Word 2,Human (mean)\r\n"north","east",2.5\r\nnorth,south,0\r\n,,\r\nnorth,northeast,7\r\nup,down,1\r\n',
    ",word1,word2,similarity\n0,north,east,2.5\n1,north,south,0\n2,north,northeast,7\n3,up,down,1",
    "\tleft\tright\tvalue\n0\tnorth\teast\t2.5\n1\tnorth\tsouth\t0\n2\tnorth\tnortheast\t7\n3\tup\tdown\t1",
    'My scores\n\nscore,w2,w1\n2.5,east,north\n0,south,north\n7,northeast,north\n1,"down, far",up',
    "word1 word2 POS SimLex999 SD(SimLex)\nnorth east N 2.5 9\nnorth south N 0 8\nnorth northeast N 7 1\nup down A 1 2",
    "north;east;2,5;\nnorth;south;0;\nnorth;northeast;7;\nup;down;1;",
  ])("reads word pairs saved as %j", async (text) => {
    using vectors = tableOf(compass);
    const expected = { spearman: 1, pearson: expect.closeTo(0.96582, 4), answered: 3, skipped: 1, skippedShare: 0.25 };
    expect(await evaluateWordPairs(vectors, Buffer.from(text))).toEqual(expected);
  });
});
