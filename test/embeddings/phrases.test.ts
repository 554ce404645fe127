import { describe, expect, test } from "vitest";
import { loadModel, train, trainDocuments } from "../../src/embeddings/index.js";
import * as nd from "../../src/index.js";
import { ndError, seeded } from "../support/helpers.js";
import { runPython } from "../support/outside.js";
import { digestOf, digestOfTraining, inPieces, keysOf, QUICK } from "./corpora.js";

const NAMES = ["new york", "new york times", "bank of america", "são paulo", "lord of the rings"];

/** Words drawn with uneven chances, with one of the names now and then. */
function sentencesWith(names, count, seed = 1) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const part = () => {
    const roll = random();
    return roll < 0.05 ? pick(names) : roll < 0.2 ? pick(["of", "the"]) : `w${Math.floor(random() ** 2 * 300)}`;
  };
  return Array.from({ length: count }, () => Array.from({ length: 8 }, part).join(" "));
}

const SENTENCES = sentencesWith(NAMES, 1500);
const FULL = { connectors: ["the", "of"], passes: 2, scoring: "npmi" };
const joinedIn = (keys) => keys.filter((key) => key.includes("_")).sort();
const countsOf = ({ state: { vocabulary } }) =>
  Object.fromEntries(vocabulary.words.list.map((word, row) => [word, vocabulary.counts[row]]));
const valuesOf = (make) => nd.scope(() => make().toArray());

function changedModel(bytes, changes) {
  return nd.scope(() => nd.encodeAll({ ...Object.fromEntries(nd.decodeAll(bytes)), ...changes() }));
}

test("joins the words that go together, and no others", async () => {
  const plain = await keysOf(SENTENCES, { phrases: true, minCount: 0 });
  expect(plain).toEqual(expect.arrayContaining(["new_york", "são_paulo"]));
  expect(plain).not.toContain("york");
  expect(joinedIn(await keysOf(SENTENCES, { phrases: FULL }))).toEqual(
    NAMES.map((name) => name.replaceAll(" ", "_")).sort(),
  );
  expect(await keysOf(SENTENCES, { phrases: { delimiter: " " } })).toContain("new york");
});

test("the joined text has the words and counts of gensim's Phrases", async (context) => {
  const cases = [
    {},
    { threshold: 1, minCount: 2, passes: 3 },
    { threshold: 2, minCount: 1, connectors: ["of", "the"], passes: 2 },
    { scoring: "npmi", threshold: 0.1, minCount: 3, connectors: ["of", "the"] },
  ];
  const sentences = SENTENCES.slice(0, 1200);
  const program = `import collections, json, sys
from gensim.models.phrases import Phrases
results = []
for case in json.loads(sys.argv[2]):
    text = [line.split() for line in sys.argv[1].split("|")]
    for _ in range(case.get("passes", 1)):
        phrases = Phrases(text, min_count=case.get("minCount", 5), threshold=case.get("threshold", 10),
            scoring=case.get("scoring", "default"), connector_words=frozenset(case.get("connectors", [])))
        text = [phrases[line] for line in text]
    results.append(collections.Counter(word for line in text for word in line))
print(json.dumps(results))`;
  const expected = JSON.parse(runPython(context, ["-c", program, sentences.join("|"), JSON.stringify(cases)]));
  for (const [index, phrases] of cases.entries()) {
    using model = await train(sentences, { ...QUICK, epochs: 1, phrases });
    expect(countsOf(model)).toEqual(expected[index]);
  }
});

test("a model with phrases has the counts of the joined text", async () => {
  const joined = SENTENCES.map((sentence) => sentence.replace(/new york|são paulo/g, (name) => name.replace(" ", "_")));
  using model = await train(SENTENCES, { ...QUICK, phrases: { scoring: "npmi", threshold: 0.9 } });
  using expected = await train(joined, QUICK);
  expect(countsOf(model)).toEqual(countsOf(expected));
});

test("with room for few pairs, the common ones are still found", async () => {
  const keys = await keysOf(SENTENCES, { phrases: { ...FULL, maxPairs: 200 } });
  expect(joinedIn(keys)).toHaveLength(NAMES.length);
});

test("a file that is read again for each pass and epoch trains as one that is kept", async () => {
  const bytes = new TextEncoder().encode("a b\nc d e\nc\n".repeat(960_000));
  const options = { dim: 1, epochs: 1, sample: 1e-8, phrases: { scoring: "npmi", threshold: 0.9 } };
  using model = await train(bytes, { ...QUICK, ...options });
  expect(countsOf(model)).toEqual({ c: 1_920_000, a_b: 960_000, d_e: 960_000 });
  expect(await digestOfTraining(inPieces(bytes, 1 << 20), options)).toBe(digestOf(model.vectors));
});

describe("a text query is joined as the corpus was", () => {
  test("in mean, also after saving, and whether or not the words have vectors of their own", async () => {
    using trained = await train(SENTENCES, { ...QUICK, phrases: FULL });
    using loaded = await loadModel(trained.encode());
    for (const { vectors } of [trained, loaded]) {
      const expected = (...keys) => valuesOf(() => vectors.mean(keys));
      expect(valuesOf(() => vectors.mean("New York"))).toEqual(valuesOf(() => vectors.get("new_york")));
      expect(valuesOf(() => vectors.mean("The New York Times, w1."))).toEqual(expected("the", "new_york_times", "w1"));
      expect(valuesOf(() => vectors.mean("Sa\u0303o Paulo"))).toEqual(expected("são_paulo"));
      expect(expected("lord", "of", "the", "rings")).toEqual(expected("lord_of_the_rings"));
      expect(() => vectors.mean("new unheard york")).toThrow(ndError("argument", /no known word/));
    }
  });

  test("a phrase too rare for a vector stands for its words", async () => {
    const corpus = [...Array(3).fill("a b"), ...Array(9).fill(["a", "b", "x y z"]).flat()];
    const phrases = { scoring: "npmi", threshold: -1, minCount: 1 };
    using model = await train(corpus, { ...QUICK, minCount: 5, phrases });
    expect(model.vectors.has("a_b")).toBe(false);
    expect(valuesOf(() => model.vectors.mean("a b"))).toEqual(valuesOf(() => model.vectors.mean("b a")));
  });

  test("in infer", async () => {
    const documents = SENTENCES.map((text, tag) => ({ tag, text }));
    using trained = await trainDocuments(documents, { ...QUICK, phrases: FULL });
    using model = await loadModel(trained.encode());
    expect(valuesOf(() => model.infer("w1 Bank of America"))).toEqual(
      valuesOf(() => trained.infer(["w1", "bank_of_america"])),
    );
  });
});

test("a continued run keeps the phrases and adds its own, and either run resumes to the same bytes", async () => {
  const later = [...sentencesWith(["los angeles"], 600, 2), "w1 new york w2"];
  const runs = [];
  for (const [corpus, options] of [
    [SENTENCES, () => ({ ...QUICK, phrases: FULL })],
    [later, () => ({ from: runs[0] })],
  ]) {
    const saved = [];
    using model = await train(corpus, { ...options(), checkpoint: (bytes) => void saved.push(bytes) });
    using resumed = await train(corpus, { resume: saved[0], phrases: FULL });
    runs.push(Buffer.from(model.encode()));
    expect(runs.at(-1).equals(resumed.encode())).toBe(true);
  }
  using first = await loadModel(runs[0]);
  using second = await loadModel(runs[1]);
  expect(countsOf(second).new_york).toBe(countsOf(first).new_york + 1);
  expect(second.vectors.keys.slice(first.vectors.size)).toContain("los_angeles");
  expect(valuesOf(() => second.vectors.mean("são paulo"))).toEqual(valuesOf(() => second.vectors.get("são_paulo")));
  await expect(train(later, { from: first, phrases: false })).rejects.toThrow(ndError("argument", /phrases is false/));
});

test("a model with phrases is of version 2, and damaged phrases are refused", async () => {
  using model = await train(SENTENCES, { ...QUICK, phrases: true });
  const bytes = model.encode();
  expect(Buffer.from(bytes).includes('{"version":2,')).toBe(true);
  for (const records of [[0], [0, 2, 0], [1, 2, 0, 1], [0, 2, 0, 999], [0, 1, 0], [0, -2], [0, 2, 0, 1, 0, 2, 0, 1]]) {
    const damaged = changedModel(bytes, () => ({ phrases: nd.array(records, { dtype: "int32" }) }));
    await expect(loadModel(damaged)).rejects.toThrow(ndError("format", /phrases do not fit/));
  }
});

test.each([
  ["yes", /phrases/],
  [{ min_count: 1 }, /unknown option "min_count"/],
  [{ threshold: 0 }, /threshold must be above 0/],
  [{ scoring: "npmi", threshold: 10 }, /threshold must be from -1/],
  [{ connectors: "of" }, /connectors must be a list/],
  [{ passes: 0 }, /passes/],
  [{ delimiter: 1 }, /delimiter/],
])("refuses the phrases %o", async (phrases, message) => {
  await expect(train(SENTENCES, { phrases })).rejects.toThrow(ndError("argument", message));
});
