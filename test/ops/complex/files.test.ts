// Complex arrays in the files that NumPy writes and reads.
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { scoped } from "../../support/helpers.js";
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
