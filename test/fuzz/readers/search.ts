// The reader of saved indexes.
import { VectorIndex } from "../../../src/search/index.js";
import { released } from "../../search/support.js";
import { membersOf, mutateMembers, sourceOf } from "./containers.js";

const JSON_MEMBERS = ["ndwasm_index", "keys"];
const WORDS = ["cosine", "dot", "euclidean", "tuning", "reach", "zero"];

export function vectorIndex() {
  const seeds = ["index-exact-1.npz", "index-lists-1.npz"].map((name) => membersOf(released(name)));
  const make = (dice) => mutateMembers(dice, dice.pick(seeds), JSON_MEMBERS, WORDS);
  // What loads is used, since kernels trust its lists and anchors.
  const run = async (file, dice) => {
    using index = await VectorIndex.load(sourceOf(dice, file));
    const query = new Float32Array(index.dim).fill(1);
    for (const { key } of index.search(query, { k: 3 })) {
      index.get(key).dispose();
      if (!index.remove(key)) throw new Error("a key was found twice");
    }
    await index.add("zero", query);
    if (!index.has("zero")) throw new Error("a key was not added");
    if (dice.oneIn(8)) index.encode();
  };
  return { make, run, refusals: ["format", "limit", "unsupported"] };
}
