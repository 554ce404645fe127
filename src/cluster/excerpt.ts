// The part of a model that one job's text needs, numbered afresh, so that a worker needs nothing but the job.
import { Mark, TREE_ROOT } from "../../assembly/abi/training.js";
import type { SubwordRows } from "../embeddings/training/subword-rows.js";

/** The places of the entries that are not zero, rising. Each such entry becomes its place in that list. */
function renumber(marks: Int32Array): Int32Array {
  const places: number[] = [];
  for (let place = 0; place < marks.length; place++) if (marks[place] !== 0) marks[place] = places.push(place) - 1;
  return Int32Array.from(places);
}

export interface WordExcerpt {
  /** The text without its rare words, as places in `rows`. */
  tokens: Int32Array;
  /** The vocabulary's rows that the text has, rising. */
  rows: Int32Array;
  /** How often the text has each. */
  occurrences: Float64Array;
}

/** `tokens` are a lexicon's ids, and are overwritten. `rowOfId` gives one of `size` rows, or `Mark.Rare`. */
export function excerptWords(tokens: Int32Array, rowOfId: Int32Array, size: number): WordExcerpt {
  const counts = new Int32Array(size);
  let length = 0;
  for (let at = 0; at < tokens.length; at++) {
    const row = tokens[at] < 0 ? tokens[at] : rowOfId[tokens[at]];
    if (row >= 0) counts[row]++;
    if (row !== Mark.Rare) tokens[length++] = row;
  }
  const places = counts.slice();
  const rows = renumber(places);
  for (let at = 0; at < length; at++) if (tokens[at] >= 0) tokens[at] = places[tokens[at]];
  return { tokens: tokens.subarray(0, length), rows, occurrences: new Float64Array(rows).map((row) => counts[row]) };
}

/**
 * The inner nodes on the paths of some words, and the links of a tree of only those. Many of its nodes have one child,
 * so it gets words that never occur to make up the one more word than nodes that every tree has.
 */
export function excerptTree(tree: Int32Array, words: Int32Array): { nodes: Int32Array; links: Int32Array } {
  const size = (tree.length + 1) / 2;
  const places = new Int32Array(size - 1);
  for (const word of words) {
    for (let link = tree[word]; link !== TREE_ROOT && !places[link >> 1]; link = tree[size + (link >> 1)]) {
      places[link >> 1] = 1;
    }
  }
  const nodes = renumber(places);
  const relink = (link: number): number => (link === TREE_ROOT ? link : 2 * places[link >> 1] + (link & 1));
  const links = new Int32Array(2 * nodes.length + 1).fill(2 * (nodes.length - 1));
  links.set(words.map((word) => relink(tree[word])));
  links.set(
    nodes.map((node) => relink(tree[size + node])),
    nodes.length + 1,
  );
  return { nodes, links };
}

/** The input rows that make up some words, and each word's list of them as places among those. */
export function excerptSubwords(
  all: SubwordRows,
  words: Int32Array,
): { inputRows: Int32Array; rows: Int32Array; starts: Int32Array } {
  const starts = new Int32Array(words.length + 1);
  for (const [place, word] of words.entries())
    starts[place + 1] = starts[place] + all.starts[word + 1] - all.starts[word];
  const rows = new Int32Array(starts[words.length]);
  for (const [place, word] of words.entries())
    rows.set(all.rows.subarray(all.starts[word], all.starts[word + 1]), starts[place]);
  const places = new Int32Array(all.buckets.length);
  for (const row of rows) places[row] = 1;
  const inputRows = renumber(places);
  return { inputRows, rows: rows.map((row) => places[row]), starts };
}
