import { expect, onTestFinished, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { MOST_MODULES } from "../../src/loops/cache.js";
import { prepareLoop } from "../../src/loops/index.js";
import { engine } from "../../src/runtime/runtime.js";
import { largestFit, ndError, scoped, useMemoryLimit } from "../support/helpers.js";
import { Recorder } from "./support.js";

/** Gives a function that says how many modules have been compiled since it was last called. */
function watchCompiling() {
  const spy = vi.spyOn(WebAssembly, "Module");
  onTestFinished(() => spy.mockRestore());
  let seen = 0;
  return () => {
    const added = spy.mock.calls.length - seen;
    seen += added;
    return added;
  };
}

function scaledRowSums(matrix, scale) {
  const recorder = new Recorder(2);
  const scaled = recorder.formula("Multiply", recorder.load(matrix), recorder.number(scale, "float64"));
  recorder.store(recorder.fold("sum", scaled, [1]));
  return recorder;
}

test(
  "new numbers, addresses, extents and strides of long axes need no new code",
  scoped(() => {
    const rows = (count, length, pitch) =>
      nd
        .arange(count * pitch)
        .reshape([count, pitch])
        .slice(":", `:${length}`);
    const recorders = [
      scaledRowSums(rows(20, 100, 100), 2),
      scaledRowSums(rows(33, 77, 80), 3),
      scaledRowSums(rows(2, 1001, 2000), -1),
    ];
    const compiled = watchCompiling();
    const counts = recorders.map((recorder) => {
      compiled();
      recorder.run();
      const count = compiled();
      recorder.check();
      return count;
    });
    expect(counts).toEqual([1, 0, 0]);
  }),
);

test(
  "the cache is bounded, and a loop outlives its module",
  scoped(() => {
    const first = scaledRowSums(nd.ones([20, 30]), 2);
    const loop = first.run();
    const compiled = watchCompiling();
    for (let bits = 0; bits < 2 * MOST_MODULES + 1; bits++) {
      const recorder = new Recorder(1);
      let term = recorder.load(nd.ones([1]));
      for (const bit of bits.toString(2)) term = recorder.formula(bit === "1" ? "Negative" : "Abs", term);
      recorder.store(term);
      recorder.run();
    }
    compiled();
    first.numbers[0] = 5;
    first.run(loop);
    expect(compiled()).toBe(1);
    expect(first.operands[1].toTypedArray()).toEqual(new Float64Array(20).fill(150));
  }),
);

test("a loop outlives shutdown()", () => {
  const loop = nd.scope(() => scaledRowSums(nd.ones([2, 100_000]), 2).run());
  nd.shutdown();
  nd.scope(() => {
    const recorder = scaledRowSums(nd.ones([2, 100_000]), 3);
    recorder.run(loop);
    expect(recorder.operands[1].toArray()).toEqual([[300_000], [300_000]]);
  });
});

test("with no room for its partial totals, a loop throws and leaves nothing behind", () => {
  useMemoryLimit(2 ** 23);
  nd.scope(() => {
    const recorder = new Recorder(2);
    const sums = recorder.store(recorder.fold("sum", recorder.load(nd.ones([400, 400])), [0]));
    const loop = prepareLoop(recorder, recorder.layouts);
    const before = nd.memory().usedBytes;
    const ballast = [];
    while (largestFit() > 4096) ballast.push(engine().allocate(largestFit()));
    expect(() => recorder.run(loop)).toThrow(ndError("out_of_memory"));
    for (const address of ballast) engine().release(address);
    expect(nd.memory().usedBytes).toBe(before);
    recorder.run(loop);
    expect(sums.toTypedArray()).toEqual(new Float64Array(400).fill(400));
  });
});

test(
  "the costliest program that is accepted compiles",
  scoped(() => {
    const recorder = new Recorder(1);
    const exponent = recorder.load(nd.linspace(0.99, 1.01, 37, { dtype: "float16" }));
    let term = exponent;
    recorder.store(term);
    while (recorder.canLoop) term = recorder.formula("Power", term, exponent);
    recorder.terms.pop();
    recorder.store(term - 1);
    expect(term).toBeGreaterThan(50);
    recorder.check();
  }),
);
