// Every reader, on changed copies of good input. Each gives a result or an NdError: no trap, hang or leak.
import { afterAll, expect, test } from "vitest";
import { effort } from "../support/effort.js";
import { fuzz, stopThreads } from "./sandbox.js";
import { READERS } from "./targets.js";

const CASES = effort(200, 1_000_000);

afterAll(stopThreads);

test.each(Object.keys(READERS))("%s", async (name) => {
  const { result = 0, checksum = 0 } = await fuzz(name, CASES);
  // Changes that were all harmless, all refused or mostly stopped by a checksum would prove little.
  expect(result, "results").toBeGreaterThan(CASES / 100);
  expect(CASES - result - checksum, "refusals by the parser").toBeGreaterThan(CASES / 10);
  expect(checksum, "refusals by a checksum").toBeLessThan(CASES / 4);
});
