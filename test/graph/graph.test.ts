import { expect, test } from "vitest";
import * as nd from "../../src/index.js";
import { ndError, scoped } from "../support/helpers.js";

function evaluate(x, build) {
  const graph = new nd.Graph();
  graph.output("y", build(graph, graph.input("x")));
  return new nd.Session(graph).run({ x }).y;
}

test(
  "values stand for arrays in lists, and parts are picked from results that have several",
  scoped(() => {
    const x = nd.array([3, 1, 4, 2]);
    expect(evaluate(x, (graph, input) => graph.concatenate([input, x])).toArray()).toEqual([3, 1, 4, 2, 3, 1, 4, 2]);
    expect(evaluate(x, (graph, input) => graph.split(input, 2).pick(1)).toArray()).toEqual([4, 2]);
    expect(evaluate(x, (graph, input) => graph.topk(input, 2).pick("values")).toArray()).toEqual([4, 3]);
    expect(() => evaluate(x, (graph, input) => graph.topk(input, 2))).toThrow(ndError("argument", /values.*pick\(\)/));
    expect(() => evaluate(x, (graph, input) => graph.split(input, 2).pick(2))).toThrow(
      ndError("argument", /no part "2"/),
    );
  }),
);

test(
  "arrays, lists and options are copied when the op is added",
  scoped(() => {
    const [weights, shape] = [nd.array([1, 2]), [2, 1]];
    const y = evaluate(nd.array([10, 20]), (graph, x) => {
      const result = graph.reshape(graph.add(x, weights), shape);
      nd.copyTo(weights, 0);
      shape.reverse();
      return result;
    });
    expect(y.toArray()).toEqual([[11], [22]]);
  }),
);

test(
  "any string is a name",
  scoped(() => {
    const graph = new nd.Graph();
    graph.output("__proto__", graph.input("constructor", { dtype: "bool", shape: [] }));
    expect(graph.inputs).toEqual([{ name: "constructor", dtype: "bool", shape: [] }]);
    const session = new nd.Session(graph);
    expect(Object.keys(session.run({ constructor: nd.array(true) }))).toEqual(["__proto__"]);
    expect(() => session.run({})).toThrow(ndError("argument", /is missing/));
  }),
);

test(
  "mistakes in building are refused",
  scoped(() => {
    const graph = new nd.Graph();
    const x = graph.input("x");
    expect(() => graph.input("x")).toThrow(ndError("argument", /already has an input "x"/));
    expect(() => graph.input("")).toThrow(ndError("argument", /name/));
    expect(() => graph.input("z", { shape: [-1] })).toThrow(ndError("shape", /\[-1\]/));
    expect(() => graph.input("z", { dtype: "float" })).toThrow(ndError("dtype"));
    expect(() => graph.exp(new nd.Graph().input("x"))).toThrow(ndError("argument", /another graph/));
    expect(() => graph.exp(x, { out: nd.zeros([]) })).toThrow(ndError("argument", /no out/));
    expect(() => graph.output("y", 3)).toThrow(ndError("argument", /value of this graph/));
    expect(() => new nd.Session(graph)).toThrow(ndError("argument", /no outputs/));
    expect(() => new nd.Session({})).toThrow(ndError("argument", /expected a Graph/));
    graph.dispose();
    expect(() => graph.exp(x)).toThrow(ndError("disposed"));
  }),
);

test(
  "an argument that is no plain data is refused, and not searched or taken for no options",
  scoped(() => {
    const graph = new nd.Graph();
    const x = graph.input("x");
    graph.output("y", graph.exp(graph.matmul(x, nd.ones([3, 3]))));
    const cycle = [];
    cycle.push(cycle, cycle);
    expect(() => graph.sum(graph)).toThrow(ndError("argument", /got a Graph/));
    expect(() => graph.sum(x, new Map([["axis", 0]]))).toThrow(ndError("argument", /got a Map/));
    expect(() => graph.sum(cycle)).toThrow(ndError("limit", /nest/));
    expect(() => nd.grad(nd.sum)(cycle)).toThrow(ndError("limit", /nests/));
  }),
);
