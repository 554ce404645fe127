import { checkChoice, checkFinite, checkInteger, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { hasLoneSurrogate } from "../../io/bytes.js";

/** How words that go together are found and joined, as in `new_york`. */
export interface PhraseSettings {
  /**
   * `"default"` scores a pair as (its count − `minCount`) × (distinct words and pairs) / (the product of its words'
   * counts). `"npmi"` is normalised pointwise mutual information, from −1 to 1.
   */
  scoring: "default" | "npmi";
  /** A pair that scores above this is joined. Defaults to 10, and to 0.5 for `"npmi"`. */
  threshold: number;
  /** A rarer pair is never joined. Defaults to 5. */
  minCount: number;
  /** Words such as `"of"`, which may stand within a phrase but never at its ends. Defaults to none. */
  connectors: readonly string[];
  /** What stands between the words in a phrase's key. Defaults to `"_"`. */
  delimiter: string;
  /** A later pass can join the phrases of earlier ones, as in `new_york_times`. Defaults to 1. */
  passes: number;
  /** Beyond this many distinct pairs, the rarest are forgotten. A pair takes about 40 bytes. Defaults to 10,000,000. */
  maxPairs: number;
}

const NAMES = ["scoring", "threshold", "minCount", "connectors", "delimiter", "passes", "maxPairs"] as const;
const MAX_PASSES = 8;
const MAX_PAIRS = 2 ** 26;

function isText(value: unknown): value is string {
  return typeof value === "string" && !hasLoneSurrogate(value);
}

/** @internal The option `phrases`, with its defaults filled in. */
export function checkPhrases(
  caller: string,
  given: boolean | Partial<PhraseSettings> = false,
): Readonly<PhraseSettings> | false {
  if (given === false) return false;
  const what = `${caller}: phrases`;
  const options = checkOptions(what, given === true ? {} : given, NAMES);
  const { scoring = "default", minCount = 5, connectors = [], delimiter = "_", passes = 1, maxPairs = 1e7 } = options;
  const isNpmi = checkChoice(`${what}.scoring`, scoring, ["default", "npmi"]) === "npmi";
  const { threshold: chosen = isNpmi ? 0.5 : 10 } = options;
  const threshold = checkFinite(`${what}.threshold`, chosen);
  const refuse = (name: string, expected: string, value: unknown): never => {
    throw new NdError("argument", `${what}.${name} must be ${expected}, got ${show(value)}`);
  };
  if (isNpmi && (threshold < -1 || threshold >= 1)) refuse("threshold", 'from -1 to below 1 with "npmi"', threshold);
  if (!isNpmi && threshold <= 0) refuse("threshold", "above 0", threshold);
  if (!Array.isArray(connectors) || !Array.from(connectors).every(isText))
    refuse("connectors", 'a list of words such as ["of", "the"]', connectors);
  if (!isText(delimiter)) refuse("delimiter", "well-formed text", delimiter);
  return Object.freeze({
    scoring,
    threshold,
    minCount: checkInteger(`${what}.minCount`, minCount, 1),
    connectors: Object.freeze([...new Set(connectors)].sort()),
    delimiter,
    passes: checkInteger(`${what}.passes`, passes, 1, MAX_PASSES),
    maxPairs: checkInteger(`${what}.maxPairs`, maxPairs, 1, MAX_PAIRS),
  });
}
