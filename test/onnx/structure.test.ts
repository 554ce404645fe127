// Loops, sequences and functions. The node tests have each operator alone; these are the cases that they lack.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Stage } from "../../src/graph/stage.js";
import * as nd from "../../src/index.js";
import { loadOnnx } from "../../src/onnx/index.js";
import { ndError } from "../support/helpers.js";
import { floats, integers, model, scalar, tensor, withSession } from "./models.js";

const count = (value) => tensor("int64", [], [value]);
const TURN = { turn: ["int64"], on: ["bool"] };
const run = (description, x) => withSession(model(description), (session) => session.run({ x: floats(x) }).y.toArray());
const refuses = (description, code, text) => expect(loadOnnx(model(description))).rejects.toThrow(ndError(code, text));

function countPlans() {
  const spy = vi.spyOn(Stage, "trace");
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.length;
}

describe("Loop", () => {
  const doubling = {
    inputs: { ...TURN, before: ["float32"] },
    nodes: ["after = Add before before", "more = Less after limit"],
    outputs: ["more", "after", "before"],
  };
  const looping = (inputs, weights = {}) =>
    model({
      nodes: [[`last, y = Loop ${inputs} x`, { body: doubling }]],
      weights: { limit: scalar(20), yes: tensor("bool", [], [1]), no: tensor("bool", [], [0]), ...weights },
      outputs: ["last", "y"],
    });

  test.for([
    ["its condition", "_ yes", 32, [1, 2, 4, 8, 16]],
    ["its count", "n yes", 8, [1, 2, 4]],
    ["its count, with no condition", "n _", 8, [1, 2, 4]],
    ["once, if the condition starts false", "n no", 1, []],
  ])("ends by %s", ([, inputs, last, rows]) =>
    withSession(looping(inputs, { n: count(3) }), (session) => {
      const results = session.run({ x: floats(1) });
      expect([results.last.item(), results.y.toArray()]).toEqual([last, rows]);
    }),
  );

  test("plans its body once, and a few times if a carried value grows", async () => {
    const plans = countPlans();
    const body = {
      inputs: { ...TURN, before: ["float32"] },
      nodes: [["number = Cast turn", { to: 1 }], "item = Add number x", ["after = Concat before item", { axis: 0 }]],
      outputs: ["on", "after"],
    };
    const result = await run({ nodes: [["y = Loop n _ x", { body }]], weights: { n: count(300) } }, [5]);
    expect(result).toEqual([5, ...Array.from({ length: 300 }, (_, turn) => 5 + turn)]);
    expect(plans()).toBeLessThan(8);
  });

  test("may hold another, and a branch, which read values from both outside", async () => {
    const choice = { then_branch: { nodes: ["a = Add sum x"], outputs: ["a"] }, else_branch: { outputs: ["sum"] } };
    const inner = {
      inputs: { step: ["int64"], going: ["bool"], sum: ["float32"] },
      nodes: ["early = Less step turn", ["next = If early", choice]],
      outputs: ["going", "next"],
    };
    const body = {
      inputs: { ...TURN, before: ["float32"] },
      nodes: [["after = Loop n _ before", { body: inner }]],
      outputs: ["on", "after"],
    };
    const weights = { n: count(5), zero: scalar(0) };
    expect(await run({ nodes: [["y = Loop n _ zero", { body }]], weights }, [1, 2])).toEqual([10, 20]);
  });

  test("that never ends is loaded, can be stopped, and leaves its session usable", async () => {
    const body = { inputs: { ...TURN, same: ["float32"] }, outputs: ["on", "same", "same"] };
    const description = { nodes: [["y, rows = Loop _ go one", { body }]], weights: { one: scalar(1) } };
    using graph = await loadOnnx(model({ ...description, inputs: { go: ["bool"] }, outputs: ["y", "rows"] }));
    using session = new nd.Session(graph);
    using go = nd.array(true);
    await expect(session.runAsync({ go }, { signal: AbortSignal.timeout(50) })).rejects.toThrow(ndError("aborted"));
    go.set([], false);
    expect(nd.scope(() => session.run({ go }).y.item())).toBe(1);
  });

  test("refuses a body that does not fit, and scan outputs that change their shape", async () => {
    await refuses(
      { nodes: [["y = Loop _ _ x x", { body: doubling }]], weights: { limit: scalar(1) } },
      "format",
      /3 inputs, not 4/,
    );
    const body = {
      inputs: { ...TURN, before: ["float32"] },
      nodes: [["after = Concat before before", { axis: 0 }]],
      outputs: ["on", "after", "after"],
    };
    const growing = { nodes: [["z, y = Loop n _ x", { body }]], weights: { n: count(2) } };
    await expect(run(growing, [1])).rejects.toThrow(ndError("shape", /Loop node.*\[4\] follows float32 \[2\]/));
  });
});

test("Scan follows its axes and directions", async () => {
  const body = {
    inputs: { sum: ["float32"], item: ["float32"] },
    nodes: ["next = Add sum item"],
    outputs: ["next", "next"],
  };
  const scan = (attributes) =>
    run(
      { nodes: [["last, y = Scan zero x", { body, num_scan_inputs: 1, ...attributes }]], weights: { zero: scalar(0) } },
      [
        [1, 2, 3],
        [10, 20, 30],
      ],
    );
  expect((await scan({ scan_input_axes: [-1], scan_output_axes: [1] })).flat()).toEqual([1, 3, 6, 10, 30, 60]);
  expect((await scan({ scan_input_directions: [1], scan_output_directions: [1] })).flat()).toEqual([
    11, 22, 33, 10, 20, 30,
  ]);
});

describe("sequences", () => {
  test("that grow from one sequence do not see each other's tensors", () => {
    const nodes = [
      "s = SequenceConstruct x",
      "a = SequenceInsert s one",
      "b = SequenceInsert s two",
      "c = SequenceErase a",
      "d = SequenceInsert c two first",
    ];
    const weights = { one: scalar(1), two: scalar(2), first: count(0) };
    return withSession(model({ nodes, weights, outputs: ["a", "b", "c", "d"] }), (session) => {
      const lists = Object.values(session.run({ x: floats(0) })).map((list) => list.map((item) => item.item()));
      expect(lists).toEqual([[0, 1], [0, 2], [0], [2, 0]]);
    });
  });

  test.for([
    [["s = SequenceConstruct x", "y = SequenceAt s one"], "index", /position 1 is outside a sequence of 1/],
    [["s = SequenceEmpty", "y = SequenceErase s"], "index", /sequence of 0/],
    [["s = SequenceConstruct x", "y = Neg s"], "dtype", /Neg node.*must be a tensor, got a sequence/],
    [["y = SequenceLength x"], "dtype", /must be a sequence, got a tensor/],
    [["y = SequenceConstruct x one"], "dtype", /both float32 and int64/],
    [["y = SplitToSequence x parts"], "shape", /does not divide an axis of 2/],
    [["o = Optional", "y = OptionalGetElement o"], "argument", /holds nothing/],
  ])("%j is an error", ([nodes, code, text]) =>
    expect(run({ nodes, weights: { one: count(1), parts: integers(1, 2) } }, [1, 2])).rejects.toThrow(
      ndError(code, text),
    ),
  );
});

describe("functions", () => {
  const functions = {
    Leak: { nodes: [["y = LeakyRelu x", { alpha: { reference: "slope" } }]], defaults: { slope: { float: 0.5 } } },
    Twice: {
      nodes: [["t = local.Leak x", { slope: { reference: "first" } }], "y = local.Leak t"],
      outputs: ["y", "t", "x"],
    },
    Bound: { inputs: ["x", "low", "high"], nodes: ["y = Clip x low high"] },
  };

  test("pass attributes on, fall back on defaults, and keep their names apart", async () => {
    const nodes = [
      ["t, u, v = local.Twice x", { first: { float: 0.25 } }],
      "w = local.Twice x",
      ["y = Concat t u v w", { axis: 0 }],
    ];
    expect(await run({ nodes, functions }, [-8])).toEqual([-1, -2, -8, -2]);
  });

  test("may be called without an optional input", async () => {
    const description = { nodes: ["y = local.Bound x _ one"], weights: { one: scalar(1) }, functions };
    expect(await run(description, [-5, 5])).toEqual([-5, 1]);
  });

  test("may hold a branch that reads their inputs", async () => {
    const branches = { then_branch: { nodes: ["a = Neg x"], outputs: ["a"] }, else_branch: { outputs: ["x"] } };
    const Size = { nodes: ["zero = Sub x x", "below = Less x zero", ["y = If below", branches]] };
    expect(await run({ nodes: ["t = local.Size x", "y = local.Size t"], functions: { Size } }, -3)).toBe(3);
  });

  test("are refused if they recurse, explode or need what is missing", async () => {
    const nodes = ["y = local.F0 x"];
    await refuses({ nodes, functions: { F0: { nodes } } }, "format", /F0 calls itself/);
    await refuses({ nodes, functions: { F0: { nodes: ["y = Zeta x"] } } }, "unsupported", /the op Zeta/);
    const doubling = Array.from({ length: 60 }, (_, level) => [
      `F${level}`,
      { nodes: [`t = local.F${level + 1} x`, `y = local.F${level + 1} t`] },
    ]);
    await refuses({ nodes, functions: Object.fromEntries(doubling) }, "limit", /expand to more than/);
  });
});

test("attributes that are not supported are listed together with the operators", () => {
  const nodes = [["a = Add x x", { broadcast: 1 }], "b = Zeta a", ["y = Pad b x", { mode: "mirror" }]];
  return refuses({ nodes }, "unsupported", /the op Zeta; Add node "a".*"broadcast".*; Pad node "y".*"mirror"/);
});

const UNTYPED_BODY = { inputs: { ...TURN, same: [] }, nodes: ["cast = CastLike x same"], outputs: ["on", "cast"] };

test.for([
  ["a loop whose body declares no type", [["y = Loop one _ narrow", { body: UNTYPED_BODY }]]],
  ["each part of a Split", ["first, second = Split narrow", "y = CastLike x second"]],
  [
    "a sequence that began empty",
    ["none = SequenceEmpty", "list = SequenceInsert none narrow", "item = SequenceAt list zero", "y = CastLike x item"],
  ],
])("a value is still known to be bfloat16 after %s", async ([, nodes]) => {
  const weights = { zero: count(0), one: count(1) };
  expect(await run({ nodes: [["narrow = Cast x", { to: 16 }], ...nodes], weights }, [257, 3])).toEqual([256, 3]);
});
