// Every public call, with the examples that it accepts and the options that it has. Both are found by trying.
import * as embeddings from "../../../src/embeddings/index.js";
import { eagerFunctions } from "../../../src/graph/eager.js";
import * as nd from "../../../src/index.js";
import * as nn from "../../../src/nn/index.js";
import * as onnx from "../../../src/onnx/index.js";
import * as search from "../../../src/search/index.js";
import { METHODS, prepareExamples, SPECIAL, USUAL } from "./examples.js";

/** Exported for `instanceof` and for their types. Their objects come from other calls. */
const NOT_CONSTRUCTED = ["Aggregate", "FastTextModel", "Model", "NDArray", "NdError", "Stash", "WordVectors"];

function partsOf(value) {
  if (value instanceof nd.Aggregate) return value.arguments;
  if (value instanceof nd.AveragingProxy) return [value.table];
  if (value?.pullback) return [value.value];
  if (value instanceof Map) return value.values();
  return Array.isArray(value) || value?.constructor === Object ? Object.values(value) : [];
}

/** Adds to `held` all that owns memory within a value. No scope does this, as that would hide the library's leaks. */
export function hold(held, value, seen = new Set()) {
  if (seen.has(value)) return value;
  seen.add(value);
  if (typeof value?.dispose === "function") held.push(value);
  for (const part of partsOf(value)) hold(held, part, seen);
  return value;
}

export function release(held) {
  for (const value of held.splice(0)) value.dispose?.();
}

/** What `make` gives, held. Whatever else it made is disposed. */
export async function made(held, make, ...given) {
  const [value] = nd.scope(() => [make(...given)]);
  return hold(held, await value);
}

/** What a call throws, or undefined if it succeeds. `more` makes the arguments from the example's. */
export async function failureOf({ receiver, invoke }, example, more = (values) => values) {
  const held = [];
  try {
    const self = await made(held, receiver);
    hold(held, await invoke(self, more(await made(held, example, self))));
    return undefined;
  } catch (error) {
    return error;
  } finally {
    release(held);
  }
}

/** The options go after the example's arguments, or join its last one. */
export function withOptions(values, { place }, options) {
  return Object.assign([...values], { [place]: { ...values[place], ...options } });
}

/** An unknown option is answered with the names of the known ones, and a bad value with what would be good. */
async function optionsOf(call, example) {
  for (let place = 0; place < 4; place++) {
    const ask = async (options) =>
      (await failureOf(call, example, (values) => withOptions(values, { place }, options)))?.message;
    const names = /unknown option "\?"; the options are (.+)/.exec(await ask({ "?": 1 }))?.[1].split(", ");
    if (!names) continue;
    const hints = new Map();
    for (const name of names) hints.set(name, (await ask({ [name]: "?" })) ?? "");
    return { place, hints };
  }
  return undefined;
}

function* publicCalls() {
  const arrayFunctions = new Set([...Array.from(eagerFunctions(), ([name]) => name), ...Object.keys(nn)]);
  for (const [name, exported] of Object.entries({ ...nd, ...embeddings, ...nn, ...onnx, ...search })) {
    if (NOT_CONSTRUCTED.includes(name)) continue;
    const invoke = (_, values) => (/^[A-Z]/.test(name) ? new exported(...values) : exported(...values));
    yield {
      name,
      receiver: () => undefined,
      invoke,
      example: SPECIAL[name],
      isArrayFunction: arrayFunctions.has(name),
    };
  }
  for (const [receiver, methods] of METHODS) {
    for (const [name, example] of Object.entries(methods)) {
      yield { name: `.${name}`, receiver, invoke: (self, values) => self[name](...values), example };
    }
  }
}

export async function catalogue() {
  await prepareExamples();
  const calls = [];
  const lacking = [];
  for (const call of publicCalls()) {
    const examples = [];
    for (const example of call.example ? [call.example] : USUAL) {
      // Shutting down is slow, and takes no arguments.
      if (call.name === "shutdown" || (await failureOf(call, example)) === undefined) examples.push(example);
    }
    if (examples.length === 0) lacking.push(call.name);
    else calls.push({ ...call, examples, options: call.name !== "shutdown" && (await optionsOf(call, examples[0])) });
  }
  if (lacking.length > 0) throw new Error(`test/fuzz/calls/examples.ts needs an example for ${lacking.join(", ")}`);
  return calls;
}
