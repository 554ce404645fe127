// The stash beside a plain copy and beside a Set.
import * as nd from "../../../dist/node/index.js";
import { checkTarget, show } from "../report.js";
import { ratio, scaled } from "../statistics.js";
import { timeCalls } from "../timing.js";

const LARGE = 1_000_000;

function printTimes(label, seconds, unit, scale) {
  const figures = Object.entries(seconds).map(([name, time]) => `${name} ${show(scaled(time, scale))} ${unit}`);
  console.log(`${label}: ${figures.join(", ")}`);
}

function copies(threads) {
  nd.configure({ threads });
  const stash = nd.stash("copies");
  const source = nd.full([LARGE], 1.5, { dtype: "float32" });
  const [from, to] = [source.toTypedArray(), source.toTypedArray()];
  stash.put("key", source);
  const seconds = timeCalls({
    copy: () => to.set(from),
    put: () => stash.put("key", source),
    get: () => stash.get("key").dispose(),
  });
  printTimes(`4 MB on ${threads} thread(s)`, seconds, "µs", 1e6);
  for (const call of ["put", "get"]) {
    checkTarget(`${call} over a plain copy, ${threads} thread(s)`, ratio(seconds[call], seconds.copy), { atMost: 1.3 });
  }
  stash.dispose();
}

function peeks() {
  const stash = nd.stash("peeks");
  stash.put("small", nd.zeros([1]));
  stash.put("large", nd.zeros([8 * LARGE]));
  const seconds = timeCalls({
    "8 bytes": () => stash.peek("small").dispose(),
    "64 MB": () => stash.peek("large").dispose(),
  });
  printTimes("peek", seconds, "ns", 1e9);
  checkTarget("peek of 64 MB over peek of 8 bytes", ratio(seconds["64 MB"], seconds["8 bytes"]), { atMost: 1.2 });
  stash.dispose();
}

/** Looks up `count` keys spread over all of `keys`, in turn and in no order that a prefetcher could follow. */
function cycling(lookUp, keys, count) {
  const chosen = Array.from({ length: count }, (_, index) => keys[((index * 7919) % count) * (keys.length / count)]);
  let next = 0;
  return () => {
    if (!lookUp(chosen[next++ % count])) throw new Error("a key is missing");
  };
}

/** So few keys stay in the caches, the one for page addresses too, which leaves the table's own cost. */
const CACHED_KEYS = 100;

function lookups(kind, keyOf) {
  const value = nd.zeros([1]);
  const [few, many] = [1000, LARGE].map((length) => {
    const stash = nd.stash(`${length} keys`);
    const keys = Array.from({ length }, (_, index) => keyOf(index));
    for (const key of keys) stash.put(key, value);
    return { stash, keys, has: (key) => stash.checkIfExists(key) };
  });
  const set = new Set(many.keys);
  const seconds = timeCalls({
    thousand: cycling(few.has, few.keys, CACHED_KEYS),
    million: cycling(many.has, many.keys, CACHED_KEYS),
    "thousand, all of them": cycling(few.has, few.keys, 1000),
    "million, a thousand of them": cycling(many.has, many.keys, 1000),
    "million, uncached": cycling(many.has, many.keys, LARGE),
    "Set of a million, uncached": cycling((key) => set.has(key), many.keys, LARGE),
  });
  printTimes(`${kind} lookups`, seconds, "ns", 1e9);
  const label = (hot) => `${kind} lookup of ${hot} keys, in a million over a thousand`;
  checkTarget(label(CACHED_KEYS), ratio(seconds.million, seconds.thousand), { atMost: 1.3 });
  checkTarget(label(1000), ratio(seconds["million, a thousand of them"], seconds["thousand, all of them"]), {
    atMost: 1.3,
  });
  few.stash.dispose();
  many.stash.dispose();
}

const CASES = {
  copies: () => [1, 2].forEach(copies),
  peeks,
  integers: () => lookups("integer", (index) => index),
  strings: () => lookups("string", (index) => `user:${String(index).padStart(7, "0")}`),
};

const filters = process.argv.slice(2);
for (const [name, run] of Object.entries(CASES)) if (filters.length === 0 || filters.includes(name)) nd.scope(run);
