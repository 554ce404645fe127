// The very same text, evaluated by NumPy and by expr.
import * as nd from "../../src/index.js";
import { agreeWithNumpy } from "../oracles/numpy.js";

/** Puts in each input where the text has its name, which is one letter. */
function evaluate(text, inputs) {
  const parts = text.split(/\b([abmij])\b/);
  const raw = parts.filter((_, place) => place % 2 === 0);
  return nd.expr(
    Object.assign([...raw], { raw }),
    ...parts.filter((_, place) => place % 2).map((name) => inputs[name]),
  );
}

const lines = (text) => text.trim().split(/\s*\n\s*/);

const ARITHMETIC = lines(`
  a + b * 2 - 1
  -a ** 2 + 2 ** -1 * b
  a * 2.0
  a * (1 / 4) + 7 // 2 - -7 % 3 + 7.5 // 2 + 2 ** 3 ** 2 % 5
  a - 127
  (a + b) * (a - b) // 3 % 4
  a < b
  (a > 1) & (b <= 3) | ~(a == b) ^ (a != 2)
  where(a > 2, a, 0.0)
  where(m[..., None], 1, 0) + clip(a, 1.0, 3.0)
  maximum(a, 2) + np.minimum(b, 2.5e0) + 1_0
  (a - max(a, axis=0, keepdims=True))[:, ::2].T @ b[..., 0]
  a.sum(axis=(0, 2)) + a.shape[0] * a.size
  a.reshape(4, -1).astype(float32) + arange(6)
  concatenate((a, b), axis=-1)
  a.compress([1, 0, 1], axis=1)
  logical_and(a, b), np.argmax(a, axis=1)
  full((2, 2), 3), full(2, 3.0), array([[1, 2], [3, 4.0]]), array([1, 2])
  a + 1 << 2 | b & 3
  a.reshape(a.shape[:-1] + (2, 2)), zeros(a.shape[::-2]), concatenate([a] + [b])
  array([1, 2] + [3]), array([1.0 ** inf, (-1.0) ** -inf]), signbit(array([4.0 % -2, -4.0 % 2]))`);

const INDEXING = lines(`
  a[1]
  a[-1, 1:, ::-2]
  a[None, ..., 1 + 1:, newaxis]
  a[:a.shape[0] // 2, None:2:None]
  a[i]
  a[:, j]
  a[[1, 0], [2, -1]]
  a[:, j, i]
  a[i, :, j]
  a[0, :, j]
  a[:, 1, j]
  a[i[:, None], j]
  a[i, ..., None, j]
  a[..., j, None, 1:][0]
  a[m]
  a[m, 1]
  a[:, m[0]]
  a[a > b]
  a[(0, 1)]
  a[(0, 1),]
  a[()]
  a[nonzero(m)]`);

function rowsOf(texts, dtypes) {
  const inputs = (draw) => {
    const dtype = draw.pick(dtypes);
    const whole = (shape, end, type) =>
      draw.array({ dtype: type, shape, values: () => Math.floor(draw.random() * end) });
    return {
      a: whole([2, 3, 4], 6, dtype),
      b: whole([2, 3, 4], 6, dtype),
      m: whole([2, 3], 2, "bool"),
      i: whole([5], 2, "int32"),
      j: whole([5], 3, "int64"),
    };
  };
  return Object.fromEntries(
    texts.map((text) => [text, { inputs, numpy: text, ours: (given) => evaluate(text, given), trials: 12 }]),
  );
}

agreeWithNumpy(
  { ...rowsOf(ARITHMETIC, ["float32", "float64", "int32", "uint8"]), ...rowsOf(INDEXING, ["float32"]) },
  "from numpy import *",
);
