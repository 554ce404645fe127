import { TREE_ROOT } from "../../../assembly/abi/training.js";

/** The links of a Huffman tree over `counts`, which fall: first those of the words, then those of the inner nodes. */
export function buildTree(counts: Float64Array): Int32Array {
  const size = counts.length;
  const links = new Int32Array(2 * size - 1).fill(TREE_ROOT);
  const weights = new Float64Array(links.length);
  weights.set(counts);
  // Words leave from the rare end and nodes are made in rising weight, so the lightest is at the head of either queue.
  let word = size - 1;
  let oldest = size;
  for (let node = size; node < links.length; node++) {
    for (let branch = 0; branch < 2; branch++) {
      const child = word >= 0 && (oldest === node || weights[word] <= weights[oldest]) ? word-- : oldest++;
      links[child] = (node - size) * 2 + branch;
      weights[node] += weights[child];
    }
  }
  return links;
}
