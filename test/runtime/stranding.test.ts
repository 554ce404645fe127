// Where the allocator puts blocks decides how much free memory is lost between them.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { seeded, useMemoryLimit } from "../support/helpers.js";

const take = (bytes) => nd.empty([Math.ceil(bytes)], { dtype: "uint8" });

/** The worst ratio of reserved memory to the peak in use, once that is past the first few megabytes. */
function worstRatio(workload) {
  useMemoryLimit(2 ** 32);
  let [peak, worst] = [0, 0];
  nd.scope(() =>
    workload(() => {
      const { usedBytes, reservedBytes } = nd.memory();
      peak = Math.max(peak, usedBytes);
      if (peak > 8e6) worst = Math.max(worst, reservedBytes / peak);
    }),
  );
  return worst;
}

const GROWTHS = [
  [4e6, 1500, 1e9],
  [4e6, 1e5, 1e9],
  [4e6, 1e6, 8e8],
  [4e4, 16, 1e8],
  [6144, 1500, 3e7],
];

test.each(GROWTHS.flatMap((growth) => ["before", "after"].map((when) => [...growth, when])))(
  "an array that grows by %i bytes, with %i kept at each step, reaches %i; kept %s the old one goes",
  (step, kept, end, when) => {
    const ratio = worstRatio((measure) => {
      let array = take(0);
      for (let bytes = step; bytes <= end; bytes += step) {
        const larger = take(bytes);
        if (when === "before") take(kept);
        measure();
        array.dispose();
        array = larger;
        if (when === "after") take(kept);
      }
    });
    expect(ratio).toBeLessThan(3);
  },
);

test("arrays of every size that come and go at random strand little", () => {
  const random = seeded(1);
  const ratio = worstRatio((measure) => {
    const held = [];
    for (let turn = 0; turn < 20_000; turn++) {
      const place = Math.floor(random() * 300);
      held[place]?.dispose();
      held[place] = take(2 ** (4 + 18 * random()));
      measure();
    }
  });
  expect(ratio).toBeLessThan(2);
});

test("arrays that are decoded and disposed in batches reuse their holes", async () => {
  useMemoryLimit(2 ** 32);
  using source = nd.zeros([3.5 * 2 ** 17]);
  const file = await nd.encode(source, { format: "npy" });
  const held = [];
  for (let turn = 0; turn < 150; turn++) {
    if (held.push(await nd.decode(file)) === 31) for (const array of held.splice(0, 30)) array.dispose();
  }
  for (const array of held) array.dispose();
  expect(nd.memory().reservedBytes).toBeLessThan(1.5 * 32 * 3.5 * 2 ** 20);
});
