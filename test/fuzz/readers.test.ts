// Every reader, on changed copies of good input. Each gives a result or an NdError: no trap, hang or leak.
import { expect, test } from "vitest";
import { effort } from "../support/effort.js";
import { fuzz } from "./sandbox.js";
import { READERS } from "./targets.js";

const CASES = effort(500, 1_000_000);

test.each(Object.keys(READERS))("%s", async (name) => {
  const { result, ...refused } = await fuzz(name, CASES);
  // Changes that were all refused, or all harmless, would prove little.
  expect(result).toBeGreaterThan(CASES / 50);
  expect(Object.values(refused).reduce((a, b) => a + b)).toBeGreaterThan(CASES / 50);
});
