import { describe, expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { expectGradients } from "../../support/gradients.js";

function check(f, shapes, options) {
  const random = nd.defaultRng(11);
  nd.scope(() =>
    expectGradients(
      f,
      shapes.map((shape) => random.normal(shape)),
      options,
    ),
  );
}

describe("products", () => {
  // biome-ignore format: a table
  test.each([
    [[2, 3], [3, 2]], [[3], [3]], [[3], [3, 2]], [[2, 3], [3]], [[2, 2, 3], [3, 2]], [[2, 3], [2, 3, 2]],
    [[3], [2, 3, 2]], [[2, 2, 3], [3]], [[2, 1, 1, 2], [3, 2, 2]], [[2, 2, 3], [1, 3, 2]], [[1, 1, 2], [2]],
  ])("matmul of %j and %j", (a, b) => check(nd.matmul, [a, b]));
});
