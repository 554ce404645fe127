// Finding the phrases of a corpus, with the scores of gensim's Phrases.
import type { Reading } from "../../io/reading.js";
import { forEachIndex } from "../../io/steps.js";
import type { CountedCorpus, Watcher } from "../corpus/blocks.js";
import type { Lexicon } from "../corpus/lexicon.js";
import { joinKeys } from "../keys.js";
import { flagConnectors, PairCounter, PhraseJoiner } from "./pairs.js";
import { Phrases } from "./phrases.js";
import type { PhraseSettings } from "./settings.js";

/** Adds the pairs that score above the threshold to a pass. */
function* addBestPairs(
  phrases: Phrases,
  pass: number,
  counter: PairCounter,
  lexicon: Lexicon,
  connectors: Uint8Array,
): Reading<void> {
  const { scoring, threshold, minCount } = phrases.settings;
  const counts = yield* lexicon.counts();
  let [total, distinct] = [0, counter.distinct];
  yield* forEachIndex(counts.length, (id) => {
    total += counts[id];
    if (counts[id] > 0 && !connectors[id]) distinct++;
  });
  // Mikolov and others, 2013; and Bouma, 2009: ln(p(ab) / (p(a) p(b))) / -ln p(ab).
  const scoreOf = (a: number, b: number, both: number): number =>
    scoring === "default"
      ? ((both - minCount) / (a * b)) * distinct
      : Math.log(both / total / ((a / total) * (b / total))) / -Math.log(both / total);
  const [members, starts]: number[][] = [[], [0]];
  yield* counter.forEachCommon(minCount, (ids, count) => {
    if (scoreOf(counts[ids[0]], counts[ids[ids.length - 1]], count) > threshold) starts.push(members.push(...ids));
  });
  const words = yield* lexicon.wordsOf(Int32Array.from(members));
  yield* forEachIndex(starts.length - 1, (index) => phrases.add(pass, words.slice(starts[index], starts[index + 1])));
}

async function learnPass(
  phrases: Phrases,
  pass: number,
  corpus: CountedCorpus,
  connectors: Uint8Array,
  watcher: Watcher,
): Promise<void> {
  using counter = new PairCounter(connectors);
  for await (const block of corpus.blocks()) {
    await watcher.run(counter.count(block, phrases.settings.maxPairs));
    await watcher.counted(corpus.words);
  }
  await watcher.run(addBestPairs(phrases, pass, counter, corpus.lexicon, connectors));
}

/** The phrases that a run starts with: those of an earlier model, which is left as it is, or none. */
export function* copyPhrases(settings: Readonly<PhraseSettings>, earlier: Phrases | undefined): Reading<Phrases> {
  return earlier
    ? yield* Phrases.fromRecords(settings, yield* joinKeys(earlier.words), yield* earlier.toRecords())
    : new Phrases(settings);
}

/** Joins phrases in a corpus. With `learns`, it first adds the corpus's own to them. */
export async function joinPhrases(
  corpus: CountedCorpus,
  phrases: Phrases,
  learns: boolean,
  watcher: Watcher,
): Promise<void> {
  const { settings } = phrases;
  for (let pass = 0; pass < settings.passes; pass++) {
    const connectors = await watcher.run(flagConnectors(corpus.lexicon, settings.connectors));
    if (learns) await learnPass(phrases, pass, corpus, connectors, watcher);
    const joiner = corpus.own(new PhraseJoiner(connectors));
    await watcher.run(joiner.load(phrases, pass, corpus.lexicon));
    await corpus.rewriteWith(joiner, watcher);
  }
}
