// From the scores of a model's output rows to what is likeliest.
import { TREE_ROOT } from "../../assembly/abi/training.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { topk } from "../ops/order/index.js";

/** An item or a label that a model predicts. */
export interface Prediction {
  /** The word, item or label. */
  key: string;
  /** Its probability by the model. */
  score: number;
}

/**
 * @internal Hierarchical softmax: the chance of each leaf is the product of those of the branches that lead to it, and
 * that of a node's first branch is σ(its score).
 */
export function chancesAtLeaves(tree: Int32Array, scores: NDArray): Float64Array {
  const leaves = (tree.length + 1) / 2;
  const ofNodes = scores.toTypedArray() as Float32Array;
  const chances = new Float64Array(tree.length).fill(1);
  // A parent comes after its children.
  for (let child = tree.length - 1; child >= 0; child--) {
    if (tree[child] === TREE_ROOT) continue;
    const [parent, sign] = [tree[child] >> 1, tree[child] & 1 ? -1 : 1];
    chances[child] = chances[leaves + parent] / (1 + Math.exp(-sign * ofNodes[parent]));
  }
  return chances.subarray(0, leaves);
}

/** @internal The `k` keys with the greatest chances. Call it inside a scope. */
export function likeliest(chances: NDArray, keys: readonly string[], k: number): Prediction[] {
  const { values, indices } = topk(chances, Math.min(k, keys.length));
  const scores = values.toTypedArray();
  return Array.from(indices.toTypedArray(), (row, place) => ({ key: keys[Number(row)], score: Number(scores[place]) }));
}
