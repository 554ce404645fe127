// Runs before every test file under NDWASM_GROWING: each test starts with workers up, and then its allocations land on
// pages that they have not seen.
import { beforeEach } from "vitest";
import { engine, memory } from "../../src/runtime/runtime.js";
import { useThreads } from "./helpers.js";

beforeEach(async () => {
  await useThreads(3);
  engine().kernels.forceGrowth(memory().reservedBytes < 2 ** 30 ? 300 : 0);
});
