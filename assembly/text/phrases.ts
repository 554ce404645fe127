// Phrases in a block of tokens. A candidate is two words in a row, or with only connectors such as "of" between them.
// Its key in a dictionary is its tokens as they lie in the block.
import { MOST_CONNECTORS } from "../abi/text";
import { releaseScratch, scratch, scratchMark, scratchRecord } from "../heap/scratch";
import { forEachChunk } from "../jobs/pool";
import { piecesOf } from "../jobs/walk";
import { Dictionary } from "./dictionary";

const CHUNK_TOKENS: u32 = 4096;

@unmanaged
class Candidates {
  tokens: usize;
  count: u32;
  /** A byte for each id below `connectorIds`, which is nonzero for a connector. */
  connectors: usize;
  connectorIds: u32;
  dictionary: Dictionary;
  /** For each position, the number of the phrase that starts there, or -1. */
  found: usize;

  @inline tokenAt(position: u32): i32 {
    return load<i32>(this.tokens + position * 4);
  }

  @inline isConnector(token: i32): bool {
    return u32(token) < this.connectorIds && load<u8>(this.connectors + token) !== 0;
  }

  /** The tokens of the candidate that starts at a position, or zero. */
  @inline lengthAt(start: u32): u32 {
    if (this.tokenAt(start) < 0 || this.isConnector(this.tokenAt(start))) return 0;
    const end = min(start + MOST_CONNECTORS + 2, this.count);
    let last = start + 1;
    while (last < end && this.isConnector(this.tokenAt(last))) last++;
    return last < end && this.tokenAt(last) >= 0 ? last + 1 - start : 0;
  }
}

function candidatesOf(dictionary: usize, tokens: usize, count: u32, connectors: usize, connectorIds: u32): Candidates {
  const candidates = scratchRecord<Candidates>();
  candidates.dictionary = changetype<Dictionary>(dictionary);
  candidates.tokens = tokens;
  candidates.count = count;
  candidates.connectors = connectors;
  candidates.connectorIds = connectorIds;
  return candidates;
}

/** Counts each candidate in a dictionary that has room for `count` more keys, of eight bytes on average. */
export function countPairs(pairs: usize, tokens: usize, count: u32, connectors: usize, connectorIds: u32): void {
  const mark = scratchMark();
  const candidates = candidatesOf(pairs, tokens, count, connectors, connectorIds);
  const dictionary = candidates.dictionary;
  for (let position: u32 = 0; position < count; position++) {
    const length = candidates.lengthAt(position);
    if (length) dictionary.count(dictionary.intern(tokens + position * 4, length * 4, 0), 1);
  }
  releaseScratch(mark);
}

/** Adds those of the entries from `start` to `end` whose count is at least `least` to a dictionary that has room. */
export function copyCommonPairs(to: usize, from: usize, start: u32, end: u32, least: f64): void {
  const old = changetype<Dictionary>(from);
  for (let index = start; index < end; index++) {
    const value = old.valueAt(index);
    if (load<f64>(value) >= least)
      changetype<Dictionary>(to).add(old.keyOf(index), old.lengthOf(index), 0, load<u64>(value));
  }
}

function findInChunk(context: usize, chunk: u32): void {
  const candidates = changetype<Candidates>(context);
  const end = min((chunk + 1) * CHUNK_TOKENS, candidates.count);
  for (let position = chunk * CHUNK_TOKENS; position < end; position++) {
    const length = candidates.lengthAt(position);
    const phrase = length ? candidates.dictionary.find(candidates.tokens + position * 4, length * 4, 0) : -1;
    store<i32>(candidates.found + position * 4, phrase);
  }
}

/**
 * Replaces each phrase in `count` tokens, at least one, with its id in `joinedIds`, and returns how many tokens are
 * left. Of two phrases that overlap, the earlier wins. Unless `lexicon` is zero, its counts are brought into line.
 */
export function joinPhrases(
  phrases: usize,
  tokens: usize,
  count: u32,
  connectors: usize,
  connectorIds: u32,
  joinedIds: usize,
  lexicon: usize,
): u32 {
  const mark = scratchMark();
  const candidates = candidatesOf(phrases, tokens, count, connectors, connectorIds);
  candidates.found = scratch(u64(count) * 4);
  forEachChunk(findInChunk, changetype<usize>(candidates), piecesOf(count, CHUNK_TOKENS), true);
  const words = changetype<Dictionary>(lexicon);
  let kept: u32 = 0;
  for (let position: u32 = 0; position < count; kept++) {
    const phrase = load<i32>(candidates.found + position * 4);
    if (phrase < 0) {
      store<i32>(tokens + kept * 4, candidates.tokenAt(position++));
      continue;
    }
    const end = position + candidates.dictionary.lengthOf(phrase) / 4;
    const id = load<u32>(joinedIds + phrase * 4);
    if (lexicon) {
      for (; position < end; position++) words.count(candidates.tokenAt(position), -1);
      words.count(id, 1);
    }
    position = end;
    store<u32>(tokens + kept * 4, id);
  }
  releaseScratch(mark);
  return kept;
}
