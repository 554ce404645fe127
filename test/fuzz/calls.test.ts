// Every public call, with hostile arguments. Each gives a result or an NdError: no trap, hang or leak.
import { afterAll, expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { ndError, scoped } from "../support/helpers.js";
import { fuzz, stopThreads } from "./sandbox.js";

const CASES = effort(400, 300_000);

afterAll(stopThreads);

test("random sequences of calls", async () => {
  const tally = await fuzz("calls", CASES);
  for (const outcome of ["result", "argument", "shape", "disposed"])
    expect(tally[outcome]).toBeGreaterThan(CASES / 100);
});

// What the long form has found.

test("a transferred buffer is an empty one", async () => {
  const bytes = new Uint8Array(8);
  structuredClone(bytes, { transfer: [bytes.buffer] });
  for (const source of [bytes, bytes.buffer]) await expect(nd.load(source)).rejects.toThrow(ndError("format", /empty/));
});

test(
  "a graph keeps its own copy of a Buffer",
  scoped(() => {
    const graph = new nd.Graph();
    const indices = Buffer.of(1);
    graph.output("y", graph.take(nd.array([5, 6]), indices));
    indices[0] = 0;
    expect(new nd.Session(graph).run().y.toArray()).toEqual([6]);
  }),
);

test(
  "a long stack of empty matrices is not gone through",
  scoped(() => {
    expect(nd.qr(nd.zeros([2 ** 16, 0, 2 ** 15]), { mode: "complete" }).r.shape).toEqual([2 ** 16, 0, 2 ** 15]);
  }),
);

test(
  "a collection or a promise is not taken for empty options",
  scoped(() => {
    for (const options of [new Map([["axis", 0]]), Promise.resolve({ axis: 0 }), new Uint8Array(0)])
      expect(() => nd.sum(nd.ones([2, 2]), options)).toThrow(ndError("argument", /options must be an object/));
  }),
);

test("dependencies that are no list are refused, and the item is not tracked", () => {
  const tracker = new nd.DependencyTracker();
  expect(() => tracker.add("item", 1)).toThrow(ndError("argument", /list/));
  expect(tracker.size).toBe(0);
});
