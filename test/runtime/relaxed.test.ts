import { expect, onTestFinished, test, vi } from "vitest";
import * as nd from "../../src/index.js";
import { expectClose, randomArray, scoped, seeded } from "../support/helpers.js";
import { inWorker } from "../support/workers.js";

const HAS_RELAXED_SIMD = Number.parseInt(process.versions.node, 10) >= 22;

/** Restarts the runtime as on an engine without relaxed SIMD, for this test. */
function usePlainBuild() {
  nd.shutdown();
  const validate = vi.spyOn(WebAssembly, "validate").mockReturnValue(false);
  expect(nd.info().relaxedSimd).toBe(false);
  validate.mockRestore();
  onTestFinished(() => nd.shutdown());
}

/** Each element is -1 + (1 + 2^-13)(1 - 2^-13), which is zero if the product is rounded and -2^-26 if it is not. */
function telltale(nd) {
  const rows = (...values) => nd.array(Array(64).fill(values), { dtype: "float32" });
  return nd.scope(() => nd.matmul(rows(-1, 1 + 2 ** -13), rows(1, 1 - 2 ** -13).transpose()).get([0, 0]));
}

test("products use relaxed SIMD just where the engine has it, and info says so", () => {
  expect(nd.info().relaxedSimd).toBe(HAS_RELAXED_SIMD);
  expect(telltale(nd)).toBe(HAS_RELAXED_SIMD ? -(2 ** -26) : 0);
  usePlainBuild();
  expect(telltale(nd)).toBe(0);
});

test("an attached thread uses the build of the thread that shared", async () => {
  usePlainBuild();
  const program = `(nd, ticket) => (nd.attach(ticket), [nd.info().relaxedSimd, (${telltale})(nd)])`;
  expect(await inWorker(program, nd.share())).toEqual([false, 0]);
});

test("the builds agree to rounding in products and factorizations, and to the bit in elementwise and random results", () => {
  const results = () =>
    nd.scope(() => {
      const a = randomArray(seeded(1), [70, 70]);
      const exact = [nd.exp(a), nd.softmax(a), nd.defaultRng(1).normal([100])];
      return [[nd.matmul(a, a), nd.inv(a)], exact].map((arrays) => arrays.flatMap((each) => [...each.toTypedArray()]));
    });
  const [rounded, exact] = results();
  usePlainBuild();
  const plain = results();
  expectClose(rounded, plain[0], 1e-9);
  expect(exact).toEqual(plain[1]);
});

test(
  "a product of a matrix with its own transpose is symmetric to the bit",
  scoped(() => {
    for (const side of [3, 7, 13, 37, 130]) {
      const a = randomArray(seeded(side), [side, 50], "float32");
      const product = nd.matmul(a, a.transpose());
      expect(product.toArray()).toEqual(product.transpose().toArray());
    }
  }),
);
