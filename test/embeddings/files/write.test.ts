import { expect, test } from "vitest";
import { encodeVectors, loadVectors, WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";

test.each(["binary", "text"])("%s reads back", async (format) => {
  const rows = new Map([
    ["a", 0],
    ["é", 1],
  ]);
  using vectors = new WordVectors(
    rows,
    nd.array(
      [
        [0.1, -0, 120],
        [1e-9, 1 / 3, -12.5],
      ],
      { dtype: "float32" },
    ),
  );
  using back = await loadVectors(encodeVectors(vectors, { format }));
  expect(back.keys).toEqual(vectors.keys);
  expect(back.matrix.toArray()).toEqual(vectors.matrix.toArray());
  using turned = vectors.matrix.transpose();
  using copy = nd.fromProxy(JSON.parse(JSON.stringify(nd.toProxy(turned))));
  expect(copy.toArray()).toEqual(turned.toArray());
});
