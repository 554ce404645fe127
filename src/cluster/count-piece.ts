// A worker's side of counting: it splits a piece of text, and gives its words, their counts and the text as ids.
import { checkBoolean, checkChoice, checkInteger } from "../checks.js";
import { CountedCorpus } from "../embeddings/corpus/blocks.js";
import { sentenceFeed } from "../embeddings/corpus/sentences.js";
import { LATEST_RULES, type TextSettings, Tokenizer } from "../embeddings/corpus/tokenize.js";
import type { Monitor } from "../embeddings/training/progress.js";
import { array } from "../ndarray/create.js";
import { scope } from "../ndarray/scope.js";
import { concatenate } from "../ops/index.js";
import { Payload, pack } from "./payload.js";

/** The tokenizers that split alike on every host. */
const PORTABLE_TOKENIZERS = ["words", "whitespace"] as const;

/**
 * A job's one array is `text`, in UTF-8. Its result has the distinct `words`, one to a line, their `counts`, the
 * `tokens` as marks and places among those words, and the field `longestSentence`.
 */
export type CountFields = Pick<TextSettings, "tokenizer" | "keepCase" | "rules">;

/** Whether text that is split so gives the same words on any worker, with nothing but `CountFields` to go by. */
export function canCountInPieces({ tokenizer, phrases }: TextSettings): boolean {
  return PORTABLE_TOKENIZERS.some((name) => name === tokenizer) && phrases === undefined;
}

function checkFields({ tokenizer, keepCase, rules }: CountFields): CountFields {
  return {
    tokenizer: checkChoice("tokenizer", tokenizer, PORTABLE_TOKENIZERS),
    keepCase: checkBoolean("keepCase", keepCase),
    rules: checkInteger("rules", rules, 1, LATEST_RULES) as CountFields["rules"],
  };
}

export async function countPiece(task: Uint8Array, monitor: Monitor): Promise<Buffer> {
  using job = Payload.open("a job", task);
  const tokenizer = new Tokenizer("a job", job.fields(checkFields));
  const text = job.array("text", "uint8", [-1]).toTypedArray();
  // Any other start could be taken for the signature of a gzip or a zip, or for a byte order mark.
  if (text[0] !== 0x0a) throw job.damaged("its text does not start with a line feed");
  const feed = sentenceFeed({ files: [{ source: text }], isRereadable: false }, tokenizer, { encoding: "utf-8" });
  using corpus = await CountedCorpus.read(feed, false, monitor);
  const { words, counts } = await monitor.run(corpus.lexicon.toCounts());
  return scope(() => {
    const tokens = concatenate([new Int32Array(0), ...(corpus.kept as Int32Array[])]);
    const spellings = array(Buffer.from(words.join("\n")));
    return pack({ longestSentence: corpus.longestSentence }, { words: spellings, counts: array(counts), tokens });
  });
}
