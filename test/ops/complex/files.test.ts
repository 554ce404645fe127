// Complex arrays in the files that NumPy writes and reads.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { model } from "../../onnx/models.js";
import { ndError, scoped } from "../../support/helpers.js";
import { runPython } from "../../support/outside.js";

const ROUND_TRIP = `
import base64, io, sys
import numpy as np
a = np.load(io.BytesIO(base64.b64decode(sys.stdin.read())))
assert a.dtype == np.complex64 and a.tolist() == [[1 - 2j, 0.5j], [3, -4 + 8j]], a
for descr in ["<c8", ">c8", "<c16", ">c16"]:
    for order in "CF":
        file = io.BytesIO()
        np.save(file, a.astype(descr, order=order))
        print(a.astype(descr).dtype.name, base64.b64encode(file.getvalue()).decode())
`;

test("NumPy reads a complex .npy, and what it writes in either byte order is read back", (context) =>
  scoped(() => {
    const a = nd
      .complex(
        [
          [1, 0],
          [3, -4],
        ],
        [
          [-2, 0.5],
          [0, 8],
        ],
      )
      .astype("complex64");
    const file = Buffer.from(nd.encode(a, { format: "npy" })).toString("base64");
    const lines = String(runPython(context, ["-c", ROUND_TRIP], file))
      .trim()
      .split("\n");
    expect(lines).toHaveLength(8);
    for (const [dtype, bytes] of lines.map((line) => line.split(" "))) {
      const read = nd.decode(Buffer.from(bytes, "base64"));
      expect([read.dtype, read.toArray()]).toEqual([dtype, a.toArray()]);
    }
  })());

test("CSV neither writes nor reads complex columns", async () => {
  using z = nd.array([{ re: 1, im: 2 }]);
  await expect(nd.save(join(tmpdir(), "ndwasm-complex.csv"), { z })).rejects.toThrow(ndError("dtype", /complex128/));
  const file = new TextEncoder().encode("z\n1\n");
  for (const dtype of ["complex64", { z: "complex128" }]) {
    await expect(nd.loadCsv(file, { dtype })).rejects.toThrow(ndError("dtype", /complex/));
  }
});

test("an ONNX model refuses a complex input", async () => {
  using graph = await loadOnnx(model({ inputs: { x: ["float32", [1]] }, nodes: ["y = Neg x"] }));
  using session = new nd.Session(graph);
  using x = nd.zeros([1], { dtype: "complex64" });
  expect(() => session.run({ x })).toThrow(ndError("dtype", /got complex64/));
});
