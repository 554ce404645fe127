// Short runs of public calls, in which each call's arguments are changed, and may be what earlier calls left behind.
import { inspect } from "node:util";
import { host } from "#host";
import * as nd from "../../../src/index.js";
import { catalogue, hold, made, release, withOptions } from "./catalogue.js";
import { changed, someArray, someNumber, someValue } from "./values.js";

const CALLS_IN_A_ROW = 5;
/** A larger result is not passed on, since a product of two such would be slow and no more telling. */
const MAX_ELEMENTS = 5000;
/** Options that say how long to work. A huge one is slow by request. */
const DURATIONS = ["epochs", "runs"];
const REFUSALS = "argument disposed diverged dtype format index io limit out_of_memory shape singular unsupported";

/** Any text may be taken for a path, so this thread has no files. */
function leaveTheDiskAlone() {
  const nothing = async () => undefined;
  Object.assign(host, {
    isRereadable: nothing,
    listFolder: nothing,
    createFile: async () => ({ write: nothing, commit: nothing, discard: nothing }),
    readFile(path) {
      throw new nd.NdError("io", `cannot read ${path}`);
    },
  });
}

/** `hint` is what the call said of a bad value. */
function optionValue(dice, held, hint, like) {
  const choices = hint.match(/(?<=")\w+(?=")/g);
  if (dice.oneIn(6)) return someValue(dice, held);
  if (/dtypes are/.test(hint)) return dice.pick(hint.split("dtypes are ")[1].split(", "));
  if (choices && !dice.oneIn(4)) return dice.pick(choices);
  if (/true or false/.test(hint)) return dice.oneIn(2);
  if (/ndwasm array/.test(hint)) return someArray(dice, held, like);
  return dice.oneIn(4) ? dice.list(dice.below(3), () => someNumber(dice)) : someNumber(dice);
}

function hostileArguments(dice, held, sound, options) {
  let values = sound;
  for (let changes = dice.below(3); changes > 0; changes--) {
    const at = dice.below(values.length + (dice.oneIn(8) ? 1 : 0));
    values = values.toSpliced(at, 1, changed(dice, held, values[at]));
  }
  while (options && dice.oneIn(2)) {
    const [name, hint] = dice.pick([...options.hints]);
    const like = sound[0] instanceof nd.NDArray && sound[0].shape;
    values = withOptions(values, options, { [name]: optionValue(dice, held, hint, like) });
  }
  return values;
}

/** Other ways to make the call of an array function. */
const TRANSFORMS = [
  function compile({ invoke }, values) {
    return nd.compile(() => invoke(undefined, values))();
  },
  function grad({ invoke }, [first, ...rest]) {
    const total = (a) => {
      const result = invoke(undefined, [a, ...rest]);
      return nd.sum(nd.abs(result instanceof nd.NDArray ? result : Object.values(Object(result))[0]));
    };
    return nd.grad(total)(first);
  },
];

async function step(call, dice, held, log) {
  let self = await made(held, call.receiver);
  const sound = await made(held, dice.pick(call.examples), self);
  if (self instanceof nd.NDArray && dice.oneIn(2)) self = someArray(dice, held, self.shape);
  else if (self && dice.oneIn(2)) self = dice.pick([self, ...held.filter((v) => v.constructor === self.constructor)]);
  if (dice.oneIn(10)) dice.pick(held)?.dispose?.();
  const values = hostileArguments(dice, held, sound, call.options);
  if (values.some((value) => DURATIONS.some((name) => Number.isFinite(value?.[name]) && value[name] > 100))) return;
  log(() => `${self ? inspect(self, { depth: -1 }) : ""}${call.name}(${inspect(values, { depth: 3 }).slice(1, -1)})`);
  const results = [];
  try {
    const transform = call.isArrayFunction && dice.oneIn(4) ? dice.pick(TRANSFORMS) : undefined;
    if (transform) log(() => `through ${transform.name}`);
    const result = hold(results, await (transform ? transform(call, values) : call.invoke(self, values)));
    // An aggregate does its work only when it is executed.
    if (result instanceof nd.Aggregate || result instanceof nd.Batch) nd.execute(result);
  } finally {
    for (const value of results) if (value instanceof nd.NDArray && value.size > MAX_ELEMENTS) value.dispose();
    held.push(...results);
  }
}

export async function calls() {
  leaveTheDiskAlone();
  const all = await catalogue();
  const refusals = REFUSALS.split(" ");
  const { maxBytes } = nd.memory();
  async function run(names, dice, log) {
    const held = [];
    let refusal = null;
    try {
      for (const index of names) {
        await step(all[index], dice, held, log).catch((error) => {
          // What a caller's own iterator throws is passed on as it is.
          if (/prototype\.values on a detached/.test(error.message)) return;
          if (!(error instanceof nd.NdError && refusals.includes(error.code))) throw error;
          refusal = error;
        });
        nd.configure({ threads: 1, maxMemory: maxBytes });
      }
    } finally {
      release(held);
    }
    if (refusal) throw refusal;
  }
  return { make: (dice) => dice.list(1 + dice.below(CALLS_IN_A_ROW), () => dice.below(all.length)), run, refusals };
}
