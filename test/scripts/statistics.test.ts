import { expect, test } from "vitest";
import { geometricMean, median, ratio, spreadOf, verdictOn } from "../../scripts/bench/statistics.js";

const oneTo = (count) => Array.from({ length: count }, (_, index) => count - index);

// The ranks are those of the sign test's tables, at 2.5% on each side.
test.for([
  [1, 1],
  [3, 1],
  [8, 1],
  [9, 2],
  [12, 3],
  [15, 4],
  [30, 10],
])("the spread of %i samples starts at rank %i", ([count, rank]) => {
  expect(spreadOf(oneTo(count))).toEqual([rank, count + 1 - rank]);
});

test("a target within the spread is a tie, and only one beyond it is missed", () => {
  const verdicts = (bound) => [0.8, 1.05, 1.2].map((target) => verdictOn([0.9, 1, 1.1], { [bound]: target }));
  expect(verdicts("atLeast")).toEqual(["met", "tie", "MISSED"]);
  expect(verdicts("atMost")).toEqual(["MISSED", "tie", "met"]);
  expect([49.9, 50, 50.1, NaN].map((exact) => verdictOn(exact, { atMost: 50 }))).toEqual([
    "met",
    "met",
    "MISSED",
    "MISSED",
  ]);
});

test("noise that hits both contenders in a turn leaves their ratio alone", () => {
  expect(spreadOf(ratio([4, 8, 6], [2, 4, 3]))).toEqual([2, 2]);
  expect(median(geometricMean([[2, 2], 8]))).toBeCloseTo(4);
});
