// Each workload on more threads than cores, with its allocations on pages that the workers have not seen.
import { availableParallelism } from "node:os";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { engine } from "../../../src/runtime/runtime.js";
import { effort } from "../../support/effort.js";
import { temporaryFolder, useThreads } from "../../support/helpers.js";
import { outcomeOf, prepare, variantsOf, workloadNames } from "../workloads/index.js";

const QUICK = ["add", "sum", "sort", "matmul", "take", "averaged CBOW", "a warm session", "similarMany"];

const NAMES = await effort(() => QUICK, workloadNames)();

test.each(NAMES)("%s gives what one thread does", async (name) => {
  if (nd.memory().reservedBytes > 2 ** 29) nd.shutdown();
  await useThreads(1);
  const variants = await variantsOf(name, 301, temporaryFolder(), effort(1, 2));
  await useThreads(Math.min(2 * availableParallelism() + 1, effort(9, 256)));
  for (const variant of variants) {
    using prepared = await prepare(name, variant);
    engine().kernels.forceGrowth(100);
    expect(await outcomeOf(prepared), variant.dtype).toBe(variant.expected);
    engine().kernels.forceGrowth(0);
  }
});
