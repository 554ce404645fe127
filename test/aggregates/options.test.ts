// Lists as arrays, a rate for one call, and the caller's own proxies.
import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { FLOAT_DTYPES, ndError, randomArray, scoped, seeded } from "../support/helpers.js";

const tablesOf = (dtype = "float32") => [1, 2].map((seed) => randomArray(seeded(seed), [9, 13], dtype));
const valuesOf = (tables) => tables.map((table) => table.toArray());

function stepsOn([input, output], learningRate, asList = (list) => list) {
  return Array.from({ length: 7 }, (_, step) => {
    const negative = { table: output, positive: step, negatives: asList([8, (step + 2) % 9]) };
    const hierarchical = { table: output, points: asList([7, 1]), codes: asList([step % 2, 1]) };
    return new nd.Cbow({ table: input, context: asList([step, 8, 3]), negative, hierarchical, learningRate });
  });
}

test.each(["int32", "uint8", "int64"])(
  "lists of rows may be %s arrays, which are read when the op is made",
  scoped((dtype) => {
    const [plain, fromArrays] = [tablesOf(), tablesOf()];
    nd.execute(stepsOn(plain, 0.1));
    const lists = [];
    const asView = (list) => lists[lists.push(nd.array(list.toReversed(), { dtype }).slice("::-1")) - 1];
    const steps = stepsOn(fromArrays, 0.1, asView);
    for (const list of lists) list.dispose();
    nd.execute(steps);
    expect(valuesOf(fromArrays)).toEqual(valuesOf(plain));
  }),
);

test(
  "a row may be an array of no axes, and a list must be of integers along one",
  scoped(() => {
    const [table] = tablesOf();
    const step = new nd.SkipGram({ table, row: nd.argmax([0, 0, 5]), learningRate: 1 });
    expect(step.intArrayArguments[0]).toEqual([2]);
    const withContext = (context) => () => new nd.Cbow({ table, context, learningRate: 1 });
    expect(withContext(nd.zeros([2]))).toThrow(ndError("dtype", /context must hold integers/));
    expect(withContext(nd.zeros([2, 1], { dtype: "int32" }))).toThrow(ndError("shape", /one axis/));
    expect(withContext(nd.zeros([65], { dtype: "int32" }))).toThrow(ndError("limit", /at most 64/));
    expect(withContext(nd.full([1], 9, { dtype: "int32" }))).toThrow(ndError("index", /not among the 9 rows/));
  }),
);

test.each(FLOAT_DTYPES.flatMap((dtype) => ["serial", "averaged"].map((mode) => [dtype, mode])))(
  "a %s batch in %s mode runs at another rate as if it had been packed with it, and then at its own",
  scoped((dtype, mode) => {
    const [repacked, reused] = [tablesOf(dtype), tablesOf(dtype)];
    const batch = new nd.Batch(stepsOn(reused, 0.3));
    for (const learningRate of [0.1, 0, undefined]) {
      nd.execute(stepsOn(repacked, learningRate ?? 0.3), { mode });
      nd.execute(batch, { mode, learningRate });
      expect(valuesOf(reused)).toEqual(valuesOf(repacked));
    }
  }),
);

test(
  "a rate must be finite, and have a step to apply to",
  scoped(() => {
    const tables = tablesOf();
    expect(() => nd.execute(stepsOn(tables, 1), { learningRate: NaN })).toThrow(ndError("argument", /learningRate/));
    const dot = new nd.Dot({ x: tables[0], y: tables[1] });
    expect(() => nd.execute(dot, { learningRate: 1 })).toThrow(ndError("argument", /applies only to SkipGram/));
  }),
);

test(
  "steps under each key of the caller's proxies give what averaged mode does",
  scoped(() => {
    const [averaged, own] = [tablesOf(), tablesOf()];
    nd.execute(stepsOn(averaged, 0.1), { mode: "averaged", keys: 2 });
    const proxies = own.map((table) => new nd.AveragingProxy(table));
    const steps = stepsOn(own, 0.1);
    const batches = [0, 1].map((key) => new nd.Batch(steps.filter((_, index) => index % 2 === key)));
    for (const key of [1, 0]) nd.execute(batches[key], { proxies, key });
    expect(valuesOf(own)).toEqual(valuesOf(tablesOf()));
    for (const proxy of proxies) proxy.collapseWrites();
    expect(valuesOf(own)).toEqual(valuesOf(averaged));

    // The batch has forgotten the proxies.
    nd.execute(batches[0]);
    expect(valuesOf(own)).not.toEqual(valuesOf(averaged));
    expect(proxies[0].collapseWrites()).toBe(false);
  }),
);

test(
  "ops that would pass a proxy by are refused before any has run",
  scoped(() => {
    const tables = tablesOf();
    const proxies = [new nd.AveragingProxy(tables[0])];
    const steps = stepsOn(tables, 1);
    const onPart = new nd.SkipGram({ table: tables[0].slice("1:"), row: 0, learningRate: 1 });
    const refusals = [
      [[...steps, onPart], { proxies, key: 0 }, /part of a proxy's table/],
      [steps, { proxies }, /the key/],
      [steps, { key: 0 }, /proxies must list/],
      [steps, { proxies, key: 0, mode: "parallel" }, /only to the mode "serial"/],
      [steps, { proxies: [...proxies, new nd.AveragingProxy(tables[0])], key: 0 }, /same table/],
    ];
    for (const [ops, options, message] of refusals)
      expect(() => nd.execute(ops, options)).toThrow(ndError("argument", message));
    const dot = new nd.Dot({ x: tables[0], y: tables[0] });
    expect(() => nd.execute(dot, { proxies, key: 0 })).toThrow(ndError("unsupported", /got Dot/));
    expect([valuesOf(tables), proxies[0].collapseWrites()]).toEqual([valuesOf(tablesOf()), false]);
  }),
);
