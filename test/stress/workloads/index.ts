// Calls that cover the library, for the stress tests to make under hardship.
//
// A workload takes the tools of `prepare` and gives the call, which may be async. Its result is the same every time.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { Model, WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { LAYOUTS, seeded } from "../../support/helpers.js";
import { FORMS, refusesDType } from "../../support/samples.js";
import { oneIn } from "../sample.js";
import { AGGREGATE_WORKLOADS } from "./aggregates.js";
import { ARRAY_WORKLOADS, OPTIONAL_WORKLOADS } from "./arrays.js";
import { FILE_WORKLOADS } from "./files.js";
import { MODEL_WORKLOADS } from "./models.js";
import { OPERATOR_WORKLOADS } from "./operators.js";
import { SEARCH_WORKLOADS } from "./search.js";
import { QUEUE_WORKLOADS, TICKET_WORKLOADS } from "./sharing.js";

/** The families whose calls mostly give promises. */
export const ASYNCHRONOUS_WORKLOADS = {
  ...FILE_WORKLOADS,
  ...MODEL_WORKLOADS,
  ...OPERATOR_WORKLOADS,
  ...QUEUE_WORKLOADS,
  ...SEARCH_WORKLOADS,
};

const WORKLOADS = {
  ...ARRAY_WORKLOADS,
  ...OPTIONAL_WORKLOADS,
  ...AGGREGATE_WORKLOADS,
  ...TICKET_WORKLOADS,
  ...ASYNCHRONOUS_WORKLOADS,
};

/** Feeds `hash` all that is in a value, and disposes whatever in it owns memory. */
function consume(hash, value) {
  if (value instanceof nd.NDArray) hash.update(`${value.dtype} ${value.shape}`).update(value.toTypedArray());
  else if (value instanceof Model) hash.update(value.encode());
  else if (value instanceof WordVectors) hash.update(value.keys.join()).update(value.matrix.toTypedArray());
  else if (ArrayBuffer.isView(value)) hash.update(value);
  else if (value instanceof Map) consume(hash, [...value]);
  else if (value instanceof Object) for (const item of Object.values(value)) consume(hash, item);
  else hash.update(`${value},`);
  value?.dispose?.();
}

export function digestOf(value) {
  const hash = createHash("sha1");
  consume(hash, value);
  return hash.digest("hex");
}

/** Sets a workload up on arrays of a variant's `side`, `dtype` and `layout`. Files go in its `folder`. */
export async function prepare(name, { side, dtype, layout, folder }) {
  const kept = [];
  const inputs = [];
  const targets = new Set();
  const watchers = [];
  const random = nd.defaultRng(1);
  const keep = (resource) => kept[kept.push(resource) - 1];
  const input = (make) => inputs[inputs.push(keep(nd.scope(make))) - 1];
  const high = dtype === "int32" ? 9 : 1;
  const dispose = () => {
    for (const resource of kept) resource.dispose();
  };
  const tools = {
    side,
    variant: { side, dtype, layout },
    keep,
    input,
    random: seeded(1),
    matrix: () => input(() => LAYOUTS[layout](random.uniform([side, side], { low: -high, high }).astype(dtype))),
    floats: (shape) => input(() => random.uniform(shape, { dtype: "float32" })),
    path: (file) => join(folder, file),
    /** Marks an array as one that the call writes. */
    target: (array) => targets.add(array) && array,
    /** Adds to the state that the call may change only if it succeeds. */
    watch: (read) => watchers.push(read),
  };
  const valuesOf = (arrays) => arrays.map((array) => array.toTypedArray());
  try {
    return {
      call: await WORKLOADS[name](tools),
      inputs: () => digestOf(valuesOf(inputs.filter((array) => !targets.has(array)))),
      state: () => digestOf([valuesOf([...targets]), watchers.map((read) => read())]),
      [Symbol.dispose]: dispose,
    };
  } catch (error) {
    dispose();
    throw error;
  }
}

/** All that a prepared workload gives and changes. */
export async function outcomeOf(prepared) {
  return [digestOf(await prepared.call()), prepared.state(), prepared.inputs()].join();
}

export async function run(name, variant) {
  using prepared = await prepare(name, variant);
  return await outcomeOf(prepared);
}

/** Up to `most` variants of this side that the workload takes and tells apart, each with its `expected` outcome. */
export async function variantsOf(name, side, folder, most = FORMS.length) {
  const variants = [];
  let refusal = null;
  for (const { dtype, layout } of FORMS) {
    if (variants.length === most) break;
    const variant = { side, dtype, layout, folder };
    try {
      const expected = await run(name, variant);
      if (variants.every((other) => other.expected !== expected)) variants.push({ ...variant, expected });
    } catch (error) {
      if (!refusesDType(error)) throw error;
      refusal = error;
    }
  }
  if (variants.length === 0 && !(name in OPTIONAL_WORKLOADS)) throw refusal;
  return variants;
}

/** The name of every workload that has a variant; or in the quick form, of about one in `step`. */
export async function workloadNames(step) {
  const names = [];
  for (const name of oneIn(step, Object.keys(WORKLOADS))) {
    if (!(name in OPTIONAL_WORKLOADS) || (await variantsOf(name, 6, "", 1)).length > 0) names.push(name);
  }
  return names;
}
