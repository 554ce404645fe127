// The bounds that docs/elementwise.md states, against values worked out in long double.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as nd from "../../../src/index.js";
import { scoped, seeded, temporaryFolder } from "../../support/helpers.js";
import { runPython } from "../../support/outside.js";

const FUNCTIONS = { ...nd };
const BINARY = ["power", "arctan2", "hypot"];
const LENGTH = 30_000;

const BOUNDS = [...readFileSync("docs/elementwise.md", "utf8").matchAll(/^\| (`.*`) \| ([\d.]+) \|$/gm)].flatMap(
  ([, names, bound]) => names.match(/\w+/g).map((name) => [name, Number(bound)]),
);

const WORST_ERRORS = `
import json, math, sys
import numpy as np
np.seterr(all="ignore")
folder, dtype, *names = sys.argv[1:]
read = lambda name: np.fromfile(f"{folder}/{name}", dtype)
x, y = (read(name).astype(np.longdouble) for name in "xy")
own = {"erf": np.vectorize(math.erf), "sigmoid": lambda x: 1 / (1 + np.exp(-x))}
worst = {}
for name in names:
    f = own.get(name) or getattr(np, name)
    exact, ours = f(x, y) if getattr(f, "nin", 1) == 2 else f(x), read(name)
    rounded = exact.astype(dtype)
    error = np.nan_to_num(abs(ours - exact) / np.spacing(abs(rounded)), nan=99)
    error[ours == rounded] = 0
    error[np.signbit(ours) != np.signbit(rounded)] = 99
    error[np.isnan(ours) & np.isnan(rounded)] = 0
    worst[name] = [float(error.max()), str(x[error.argmax()]), str(y[error.argmax()])]
print(json.dumps(worst))
`;

/** Every exponent, subnormals included; each function's busy range; multiples of π/2; and the special values. */
function hardInputs(seed, dtype) {
  const random = seeded(seed);
  const signed = () => 2 * (random() + random() / 2 ** 32) - 1;
  const special = [0, -0, 1, -1, 0.5, 2, -3, Infinity, -Infinity, NaN];
  const kinds = [
    () => signed() * 2 ** (dtype === "float32" ? 140 * signed() - 11 : 1050 * signed() - 26),
    () => Math.round(2 ** (22 * random())) * (Math.PI / 2),
    () => 1 + signed() * 2 ** (-30 * random()),
    () => special[Math.floor(random() * special.length)],
    ...[0.5, 1, 2, 8, 105, 750].map((reach) => () => reach * signed()),
  ];
  return nd.array(
    Array.from({ length: LENGTH }, () => kinds[Math.floor(random() * kinds.length)]()),
    { dtype },
  );
}

function call(name, x, y) {
  return BINARY.includes(name) ? FUNCTIONS[name](x, y) : FUNCTIONS[name](x);
}

for (const dtype of ["float32", "float64"]) {
  test(`${dtype} maths is within the manual's bounds`, (context) => {
    const folder = temporaryFolder();
    nd.scope(() => {
      const [x, y] = [hardInputs(1, dtype), hardInputs(2, dtype)];
      for (const [name, array] of [["x", x], ["y", y], ...BOUNDS.map(([name]) => [name, call(name, x, y)])]) {
        writeFileSync(join(folder, name), array.toTypedArray());
      }
    });
    const worst = JSON.parse(runPython(context, ["-c", WORST_ERRORS, folder, dtype, ...BOUNDS.map(([name]) => name)]));
    expect(BOUNDS.length).toBe(25);
    for (const [name, bound] of BOUNDS) {
      const [error, ...inputs] = worst[name];
      expect.soft(error, `${name} at ${inputs}`).toBeLessThanOrEqual(bound);
    }
  });

  test(
    `a ${dtype} element has the same bits alone, in a tail and in the vector loop`,
    scoped(() => {
      const [x, y] = [hardInputs(3, dtype), hardInputs(4, dtype)];
      for (const [name] of BOUNDS) {
        const whole = call(name, x.slice(":512"), y.slice(":512")).toArray();
        for (let start = 0, length = 1; start + length <= 512; start += length++) {
          const range = `${start}:${start + length}`;
          expect(call(name, x.slice(range), y.slice(range)).toArray(), name).toEqual(
            whole.slice(start, start + length),
          );
        }
      }
    }),
  );
}
