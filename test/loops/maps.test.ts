import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { effort } from "../support/effort.js";
import { DTYPES, scoped, seeded, useThreads } from "../support/helpers.js";
import {
  addRandomTerm,
  awkwardArray,
  broadcastShape,
  pick,
  Recorder,
  randomShape,
  scatter,
  shapeWithShortAxes,
} from "./support.js";

const ROUNDS = effort(240, 20_000);

function checkRandomMap(seed, drawShape) {
  const random = seeded(seed);
  const shape = drawShape(random);
  const recorder = new Recorder(shape.length);
  for (let left = 1 + Math.floor(random() * 4); left > 0; left--) {
    recorder.load(scatter(random, awkwardArray(random, broadcastShape(random, shape), pick(random, DTYPES))).view);
  }
  const loaded = [...recorder.operands];
  for (let left = Math.floor(random() * 7); left > 0; left--) addRandomTerm(random, recorder);

  const margins = [];
  for (
    let left = 1 + Math.floor(random() * 3), term = recorder.terms.length - 1;
    left > 0 && term >= 0;
    left--, term--
  ) {
    const { dtype, shape: own } = recorder.values[term];
    const inPlace = loaded.findIndex(
      (array) => array.dtype === dtype && own.every((extent, axis) => extent <= array.shape[axis]),
    );
    if (inPlace >= 0 && random() < 0.5) {
      recorder.store(term, loaded.splice(inPlace, 1)[0]);
    } else {
      const scattered = scatter(random, nd.zeros(random() < 0.7 ? shape : own, { dtype }));
      recorder.store(term, scattered.view);
      margins.push(scattered);
    }
  }
  recorder.check({ label: `seed ${seed}` });
  for (const { view, base } of margins) {
    nd.copyTo(view, nd.ones(view.shape, { dtype: view.dtype }));
    expect(nd.all(nd.equal(base.astype("float64"), 1)).item(), `seed ${seed} wrote outside an operand`).toBe(true);
  }
}

test("random programs give what eager calls give, for any dtypes, strides, broadcasts and aliases", () => {
  for (let seed = 0; seed < ROUNDS; seed++)
    nd.scope(() => checkRandomMap(seed, (random) => randomShape(random, [1, 2, 3, 4, 5, 7, 16, 19, 37, 83], 1500)));
});

test("so do programs that are cut into chunks for several threads", async () => {
  await useThreads(3);
  for (let seed = 0; seed < ROUNDS / 20; seed++)
    nd.scope(() => checkRandomMap(seed, (random) => randomShape(random, [3, 4, 130, 301, 40_001], 170_000)));
});

test("so do programs over several short axes", () => {
  for (let seed = 0; seed < ROUNDS / 2; seed++) nd.scope(() => checkRandomMap(seed, shapeWithShortAxes));
});

test.each(["float32", "float64", "uint8"])(
  "a transposed %s operand is read in bands beside two short axes",
  scoped((dtype) => {
    const numbers = nd.arange(301 * 8 * 2).astype(dtype);
    const [packed, across] = [numbers.reshape(301, 8, 2), numbers.reshape(2, 8, 301).transpose()];
    expect(nd.add(packed, across).toArray()).toEqual(nd.add(packed, across.copy({ order: "c" })).toArray());
  }),
);

test.each([64, 67, 130])(
  "a transposed operand of %i rows is read in bands, in place too",
  scoped((rows) => {
    const recorder = new Recorder(2);
    const target = awkwardArray(seeded(1), [rows, 131], "float32");
    const across = awkwardArray(seeded(2), [131, rows], "float32").transpose();
    recorder.store(recorder.formula("Add", recorder.load(target), recorder.load(across)), target);
    recorder.check();
  }),
);

test.each(DTYPES)(
  "casts from %s give the bits of astype",
  scoped((from) => {
    const recorder = new Recorder(1);
    const source = recorder.load(awkwardArray(seeded(1), [1023], from));
    const results = DTYPES.map((to) => recorder.store(recorder.cast(source, to)));
    recorder.run();
    const bitsOf = ({ data }) => Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("hex");
    for (const [index, result] of results.entries())
      expect(bitsOf(result), DTYPES[index]).toBe(bitsOf(recorder.values[index + 1]));
  }),
);

test(
  "a float64 just off a tie between two halves is rounded once",
  scoped(() => {
    const tie = 1 + 2 ** -11;
    const recorder = new Recorder(1);
    const source = recorder.load(
      nd.array([tie, tie + 2 ** -40, tie - 2 ** -40, -tie - 2 ** -40, tie + 2 ** -10 - 2 ** -40]),
    );
    const result = recorder.store(recorder.cast(source, "float16"));
    recorder.run();
    expect(result.toArray()).toEqual([1, 1 + 2 ** -10, 1, -1 - 2 ** -10, 1 + 2 ** -10]);
  }),
);

test(
  "any byte but zero in a bool array is true",
  scoped(() => {
    const flags = nd.zeros([21], { dtype: "bool" });
    flags.data.set(Array.from({ length: 21 }, (_, at) => (at % 3) * 64));
    const recorder = new Recorder(1);
    const source = recorder.load(flags);
    const counts = recorder.store(recorder.cast(source, "float32"));
    const chosen = recorder.store(
      recorder.formula("Where", recorder.number(1, "float64"), recorder.number(0, "float64"), source),
    );
    recorder.run();
    const wanted = Array.from({ length: 21 }, (_, at) => Math.sign(at % 3));
    expect([counts.toArray(), chosen.toArray()]).toEqual([wanted, wanted]);
  }),
);

test(
  "a program may have more operands than a plan has room for",
  scoped(() => {
    const recorder = new Recorder(1);
    let total = recorder.load(nd.arange(0, 37));
    for (let count = 0; count < 120; count++)
      total = recorder.formula("Add", total, recorder.load(nd.full([37], count)));
    const result = recorder.store(total);
    const before = nd.memory().usedBytes;
    recorder.run();
    expect(nd.memory().usedBytes).toBe(before);
    expect(result.toArray()).toEqual(Array.from({ length: 37 }, (_, at) => at + 7140));
  }),
);
