// The reader of saved indexes.

import { readFileSync } from "node:fs";
import * as nd from "../../../src/index.js";
import { VectorIndex } from "../../../src/search/index.js";
import { mutateJson, mutateText, textOf } from "../mutate.js";
import { mutateNpy, npyOfBytes, sourceOf, zipOf } from "./containers.js";

const JSON_MEMBERS = ["ndwasm_index", "keys"];
const WORDS = ["cosine", "dot", "euclidean", "tuning", "reach", "zero"];

function seedOf(name) {
  using arrays = nd.decodeAll(readFileSync(`test/io/released/${name}`));
  const members = Object.fromEntries([...arrays].map(([one, array]) => [`${one}.npy`, textOf(nd.encode(array))]));
  return { members, json: JSON_MEMBERS.map((one) => JSON.parse(Buffer.from(arrays.get(one).data).toString())) };
}

export function vectorIndex() {
  const [exact, lists] = ["index-exact-1.npz", "index-lists-1.npz"].map(seedOf);
  const make = (dice) => {
    const seed = dice.oneIn(4) ? exact : lists;
    const members = { ...seed.members };
    const name = dice.pick(Object.keys(members));
    const end = members[name].indexOf("\n") + 1;
    const roll = dice.below(6);
    if (roll === 0) members[name] = mutateNpy(dice, members[name]);
    else if (roll < 4) {
      const body = members[name].slice(end);
      members[name] = members[name].slice(0, end) + (mutateText(dice, body) + body).slice(0, body.length);
    } else members[`${JSON_MEMBERS[roll - 4]}.npy`] = npyOfBytes(mutateJson(dice, seed.json[roll - 4], WORDS));
    return zipOf(members);
  };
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
