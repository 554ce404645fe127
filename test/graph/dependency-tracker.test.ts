import fc from "fast-check";
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError } from "../support/helpers.js";

test("an item is handed out once, when the last of its dependencies is satisfied", () => {
  const tracker = new nd.DependencyTracker();
  const [first, second] = [{}, {}];
  tracker.add("item", [first, second, second]);
  tracker.markSatisfied({});
  tracker.markSatisfied(first);
  expect(tracker.takeFree()).toEqual([]);
  expect(tracker.waitingFor("item")[0]).toBe(second);
  tracker.markSatisfied(second);
  expect([tracker.takeFree(), tracker.takeFree(), tracker.size]).toEqual([["item"], [], 0]);
});

test("a satisfied dependency holds nothing, until the tracker is cleared", () => {
  const tracker = new nd.DependencyTracker();
  tracker.markSatisfied("done");
  tracker.add("a", ["done"]);
  tracker.add("b");
  tracker.add("b", ["later"]);
  expect(tracker.takeFree()).toEqual(["a"]);
  tracker.clear();
  tracker.add("a", ["done"]);
  expect([tracker.isSatisfied("done"), tracker.takeFree(), tracker.size]).toEqual([false, [], 1]);
});

test("a view keeps its base, and its base's base", () => {
  const tracker = new nd.DependencyTracker();
  tracker.add("base", [1]);
  tracker.addView("view", "base");
  tracker.addView("inner", "view");
  tracker.add("inner", [2]);
  tracker.markSatisfied(1);
  expect(tracker.takeFree()).toEqual([]);
  expect(() => tracker.addView("base", "inner")).toThrow(ndError("argument", /view of itself/));
  expect(() => tracker.addView("view", "other")).toThrow(ndError("argument", /already a view/));
  tracker.markSatisfied(2);
  expect(tracker.takeFree()).toEqual(["inner", "view", "base"]);
});

test("in any order of events, an item is free exactly when all that it waits for is satisfied", () => {
  const dependency = fc.nat(7);
  fc.assert(
    fc.property(fc.array(fc.array(dependency, { minLength: 1 })), fc.array(dependency), (items, events) => {
      const tracker = new nd.DependencyTracker();
      for (const item of items) tracker.add(item, item);
      const taken = [];
      events.forEach((event, index) => {
        tracker.markSatisfied(event);
        taken.push(...tracker.takeFree());
        const past = events.slice(0, index + 1);
        const free = items.filter((item) => item.every((one) => past.includes(one)));
        expect(taken.length).toBe(free.length);
        expect(free.every((item) => taken.includes(item))).toBe(true);
      });
    }),
  );
});

test("an array is one dependency, and no list of them", () => {
  using array = nd.zeros([2, 2]);
  expect(() => new nd.DependencyTracker().add("op", array)).toThrow(ndError("argument", /must be a list/));
});
