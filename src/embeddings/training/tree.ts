// The tree of hierarchical softmax, as links: first those of the words, then those of the inner nodes.
import { MAX_TREE_DEPTH, TREE_ROOT } from "../../../assembly/abi/training.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex, inRanges, KEYS_PER_STEP } from "../../io/steps.js";
import type { NDArray } from "../../ndarray/ndarray.js";

/** A Huffman tree over `counts`, which fall. `tiesTo` says which is taken of a word and a node that weigh the same. */
export function buildTree(counts: Float64Array, tiesTo: "words" | "nodes" = "words"): Int32Array {
  const size = counts.length;
  const links = new Int32Array(2 * size - 1).fill(TREE_ROOT);
  const weights = new Float64Array(links.length);
  weights.set(counts);
  // Words leave from the rare end and nodes are made in rising weight, so the lightest is at the head of either queue.
  let word = size - 1;
  let oldest = size;
  for (let node = size; node < links.length; node++) {
    for (let branch = 0; branch < 2; branch++) {
      const isLighter = tiesTo === "words" ? weights[word] <= weights[oldest] : weights[word] < weights[oldest];
      const child = word >= 0 && (oldest === node || isLighter) ? word-- : oldest++;
      links[child] = (node - size) * 2 + branch;
      weights[node] += weights[child];
    }
  }
  return links;
}

/**
 * A tree over all of `counts`, given one over its first words. The new words get a tree of their own, joined to the
 * old under a new root, so that every trained node keeps its meaning.
 */
export function extendTree(old: Int32Array | undefined, counts: Float64Array): Int32Array {
  if (old === undefined) return buildTree(counts);
  const known = (old.length + 1) / 2;
  const added = counts.length - known;
  if (added === 0) return old;
  const root = counts.length - 2;
  const first = old.map((link) => (link === TREE_ROOT ? root * 2 : link));
  const second = buildTree(counts.subarray(known)).map((link) =>
    link === TREE_ROOT ? root * 2 + 1 : link + (known - 1) * 2,
  );
  const links = new Int32Array(2 * counts.length - 1).fill(TREE_ROOT);
  links.set(first.subarray(0, known));
  links.set(second.subarray(0, added), known);
  links.set(first.subarray(known), counts.length);
  links.set(second.subarray(added), counts.length + known - 1);
  return links;
}

/** Where each word's path up to the root lies, in a list of them all. */
interface PathLayout {
  /** Where each word's links start, and where the last word's end. */
  starts: Uint32Array;
  longest: number;
}

/** For a sound tree over `size` words. */
export function* layOutPaths(tree: Int32Array, size: number): Reading<PathLayout> {
  const depths = new Uint16Array(tree.length);
  yield* forEachIndex(tree.length, (index) => {
    const child = tree.length - 1 - index;
    if (tree[child] !== TREE_ROOT) depths[child] = depths[size + (tree[child] >> 1)] + 1;
  });
  const starts = new Uint32Array(size + 1);
  let longest = 0;
  yield* forEachIndex(size, (word) => {
    starts[word + 1] = starts[word] + depths[word];
    longest = Math.max(longest, depths[word]);
  });
  return { starts, longest };
}

/** Writes each word's links, from its own up to the root, into the int32 array `paths`. */
export function writePaths(tree: Int32Array, starts: Uint32Array, paths: NDArray): Reading<void> {
  const size = starts.length - 1;
  return inRanges(size, KEYS_PER_STEP, (from, to) => {
    const links = paths.elements as Int32Array;
    for (let word = from, at = starts[from]; word < to; word++) {
      for (let link = tree[word]; link !== TREE_ROOT; link = tree[size + (link >> 1)]) links[at++] = link;
    }
  });
}

/** Whether the kernels can follow these links: each leads to a later node, and no path is too long. */
export function isSoundTree(links: Int32Array): boolean {
  const size = (links.length + 1) / 2;
  const depths = new Uint16Array(links.length);
  for (let child = links.length - 2; child >= 0; child--) {
    const parent = size + (links[child] >> 1);
    if (links[child] < 0 || parent <= child || parent >= links.length) return false;
    depths[child] = depths[parent] + 1;
    if (depths[child] > MAX_TREE_DEPTH) return false;
  }
  return links.at(-1) === TREE_ROOT;
}
