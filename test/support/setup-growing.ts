// Runs before every test file under NDWASM_GROWING: each test starts with workers up, and then its allocations land on
// pages that they have not seen.
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach } from "vitest";
import * as nd from "../../src/index.js";
import { engine } from "../../src/runtime/runtime.js";

beforeEach(async () => {
  const { threads } = nd.info();
  nd.configure({ threads: 3 });
  nd.zeros([1 << 18], { dtype: "uint8" }).dispose();
  // The test before may have seen to it that a worker never arrives.
  for (let wait = 0; wait < 200 && nd.info().workers < nd.info().threads - 1; wait++) await sleep(5);
  engine().kernels.forceGrowth(nd.memory().reservedBytes < 2 ** 30 ? 300 : 0);
  return () => nd.configure({ threads });
});
