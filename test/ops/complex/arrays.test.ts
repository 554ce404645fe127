// Complex arrays as values: making, reading, printing and keeping them, and where they are refused.
import { describe, expect, test } from "vitest";
import { WordVectors } from "../../../src/embeddings/index.js";
import * as nd from "../../../src/index.js";
import { LAYOUTS, ndError, scoped } from "../../support/helpers.js";
import { COMPLEX_DTYPES } from "./draws.js";

const z = (re, im) => ({ re, im });
const ELEMENTS = [
  [z(1, -2), z(-0, 0.5), z(NaN, Infinity)],
  [z(3, -0), z(0, 1), z(-4, 8)],
];
const described = (array) => [array.dtype, array.toArray()];

describe.each(COMPLEX_DTYPES)("%s", (dtype) => {
  const matrices = () => Object.values(LAYOUTS).map((layOut) => layOut(nd.array(ELEMENTS, { dtype })));

  test(
    "gives its elements as objects, and its parts interleaved",
    scoped(() => {
      for (const a of matrices()) {
        expect(a.toArray()).toEqual(ELEMENTS);
        expect([...a.toTypedArray()]).toEqual(ELEMENTS.flat().flatMap(({ re, im }) => [re, im]));
        expect([a.get([1, -1]), a.slice(0, 0).item(), [...a.slice(1)]]).toEqual([z(-4, 8), z(1, -2), ELEMENTS[1]]);
      }
      expect(nd.zeros([3], { dtype }).data).toEqual(new (dtype === "complex64" ? Float32Array : Float64Array)(6));
    }),
  );

  test(
    "is written by set, copyTo and the views of its parts",
    scoped(() => {
      const a = nd.full([5], z(7, 7), { dtype });
      a.set(0, z(1, 2));
      a.set(1, 3);
      nd.copyTo(a.slice("2:4"), [z(4, 5), 6]);
      nd.copyTo(nd.imag(a).slice("4:"), -1);
      nd.add(nd.real(a), 1, { out: nd.real(a) });
      expect(a.toArray()).toEqual([z(2, 2), z(4, 0), z(5, 5), z(7, 0), z(8, -1)]);
    }),
  );

  test(
    "survives the proxy, JSON, the stash, .npy and .npz",
    scoped(() => {
      const stash = nd.stash(`complex ${dtype}`);
      for (const a of matrices()) {
        stash.put("a", a);
        const copies = [
          nd.fromProxy(structuredClone(nd.toProxy(a))),
          nd.fromProxy(JSON.parse(JSON.stringify(a))),
          nd.fromProxy(JSON.parse(JSON.stringify(nd.toProxy(a)))),
          stash.get("a"),
          nd.decode(nd.encode(a, { format: "npy" })),
          nd.decodeAll(nd.encodeAll({ a }, { format: "npz" })).get("a"),
        ];
        for (const copy of copies) expect(described(copy)).toEqual([dtype, ELEMENTS]);
      }
      stash.dispose();
    }),
  );

  test(
    "never loses its imaginary parts to a real dtype",
    scoped(() => {
      const [a, floats] = [nd.array(ELEMENTS, { dtype }), nd.zeros([2, 3])];
      const losses = [
        () => a.astype("float64"),
        () => nd.array(a, { dtype: "int32" }),
        () => nd.array([z(1, 2)], { dtype: "float64" }),
        () => nd.full([2], z(1, 2), { dtype: "float32" }),
        () => floats.set([0, 0], z(1, 2)),
        () => nd.copyTo(floats, a),
        () => nd.copyTo(floats, z(1, 2)),
        () => nd.add(a, 1, { out: floats }),
        () => nd.sum(a, { dtype: "float64" }),
        () => nd.mean(a, { dtype: "float64" }),
        () => nd.pad(floats, 1, { constantValues: z(1, 2) }),
        () => nd.scatterAdd(floats, [0, 1], a),
        () => nd.putAlongAxis(floats, [[0]], z(1, 2)),
        () => Number(a.slice(0, 0)),
      ];
      for (const lose of losses) expect(lose, String(lose)).toThrow(ndError("dtype", /complex/));
      expect(nd.any(floats).item()).toBe(false);
    }),
  );
});

test(
  "any complex element makes a list complex128",
  scoped(() => {
    expect(
      described(
        nd.array([
          [1.5, true],
          [2n, z(3, 4)],
        ]),
      ),
    ).toEqual([
      "complex128",
      [
        [z(1.5, 0), z(1, 0)],
        [z(2, 0), z(3, 4)],
      ],
    ]);
    expect(described(nd.full([1], z(3, 4)))).toEqual(["complex128", [z(3, 4)]]);
    expect(described(nd.abs(z(3, 4)))).toEqual(["float64", 5]);
    expect(described(nd.array(Float32Array.of(1, 2), { dtype: "complex64" }))).toEqual([
      "complex64",
      [z(1, 0), z(2, 0)],
    ]);
    expect(() => nd.array([z(1, 2), { re: 1 }])).toThrow(ndError("dtype", /a number or \{ re, im \}/));
  }),
);

test(
  "a large strided array comes out in pieces",
  scoped(() => {
    const counts = nd.arange(2 ** 20 + 3, { dtype: "float32" });
    const parts = nd.flip(nd.complex(counts, nd.negative(counts))).toTypedArray();
    expect(parts.findIndex((part, at) => part !== (at % 2 ? -1 : 1) * (counts.size - 1 - (at >> 1)))).toBe(-1);
  }),
);

test(
  "printing shows the sign of each imaginary part",
  scoped(() => {
    expect(String(nd.array([z(1, -2), z(1 / 3, -0), z(NaN, 1e30)], { dtype: "complex64" }))).toBe(
      "array([        1-2j, 0.3333333-0j,   NaN+1e+30j], shape=[3], dtype=complex64)",
    );
  }),
);

test.each([(call) => call, nd.compile])(
  "a real result goes into a complex out, and a complex one over its operand",
  scoped((transform) => {
    const [a, out] = [nd.array([z(1, 2), z(3, 4)]), nd.full([2], z(9, 9))];
    transform(() => {
      nd.sin(nd.subtract(nd.imag(a), [2, 4]), { out });
      nd.multiply(a, nd.flip(a), { out: a });
      nd.multiply(a, z(0, 1), { out: a });
      nd.abs(nd.complex([3, 6], [4, 8]), { out: nd.imag(out) });
    })();
    expect([a.toArray(), out.toArray()]).toEqual([
      [z(-10, -5), z(-10, -5)],
      [z(0, 5), z(0, 10)],
    ]);
  }),
);

test(
  "a graph takes a complex scalar",
  scoped(() => {
    const graph = new nd.Graph();
    graph.output(
      "y",
      graph.exp(graph.multiply(graph.input("x", { dtype: "float32", shape: ["n"] }), z(0, Math.PI / 2))),
    );
    const { y } = new nd.Session(graph).run({ x: nd.array([0, 1, 2], { dtype: "float32" }) });
    expect([y.dtype, nd.allclose(y, [1, z(0, 1), -1], { atol: 1e-6 })]).toEqual(["complex64", true]);
  }),
);

test(
  "what is not in the table of samples refuses complex numbers too",
  scoped(() => {
    const [a, vector, x] = [nd.array(ELEMENTS), nd.array([z(0, 0.5), z(1, 1), z(1, 0)]), nd.ones([3])];
    const random = nd.defaultRng(1);
    const vectors = WordVectors.from(["a", "b"], nd.ones([2, 3]));
    const calls = [
      () => nd.encode(a, { format: "nd4j" }),
      () => nd.encodeAll({ a }, { format: "safetensors" }),
      () => new nd.Axpy({ x: vector, y: vector, alpha: 1 }),
      () => new nd.AveragingProxy(a),
      () => WordVectors.from(["a", "b"], a),
      () => vectors.similar(vector),
      () => vectors.similarMany(a),
      () => nd.sin(z(1, 2)),
      () => nd.maximum(x, z(1, 2)),
      () => nd.clip(x, vector),
      () => nd.where(vector, 1, 2),
      () => nd.take(x, vector),
      () => nd.repeat(x, vector),
      () => nd.quantile(x, vector),
      () => nd.histogram(x, { bins: vector }),
      () => nd.histogram(x, { weights: vector }),
      () => nd.digitize(x, vector),
      () => nd.complex(vector, 1),
      () => nd.complex(1, z(1, 2)),
      () => nd.arange(3, { dtype: "complex64" }),
      () => nd.linspace(0, 1, 3, { dtype: "complex64" }),
      () => nd.cumprod(x, { dtype: "complex64" }),
      () => nd.var(x, { dtype: "complex64" }),
      () => new nd.Gemm({ a, b: a.T, c: nd.zeros([2, 2]) }),
      () => random.integers([2], { high: 2, dtype: "complex64" }),
      () => random.choice(3, { p: vector }),
    ];
    for (const call of calls) expect.soft(call, String(call)).toThrow(ndError("dtype", /complex/));
  }),
);
