// Each ONNX operator, from the load of a model to its results. The models are those that the fuzzer starts from.
import * as nd from "../../../src/index.js";
import { loadOnnx } from "../../../src/onnx/index.js";
import { DETAILED, plainSeeds, writeSeed } from "../../fuzz/onnx/seeds.js";
import { LAYOUTS } from "../../support/helpers.js";

/** Weights are folded and packed at load, and inputs at each run, so the variants have some of each. */
function workloadOf(seed) {
  return ({ variant: { layout }, input }) => {
    const [first] = Object.keys(seed.tensors);
    const { file, feeds } = writeSeed(seed, (name) => name !== first && ["strided", "c"].includes(layout));
    const arrayOf = ({ dtype, shape, elements }) => input(() => LAYOUTS[layout](nd.array(elements, { dtype, shape })));
    const inputs = Object.fromEntries(Object.entries(feeds).map(([name, feed]) => [name, arrayOf(feed)]));
    return async () => {
      using graph = await loadOnnx(file);
      using session = new nd.Session(graph);
      return session.run(inputs);
    };
  };
}

export const OPERATOR_WORKLOADS = Object.fromEntries(
  [...DETAILED, ...(await plainSeeds())].map((seed, index) => [
    `ONNX model ${index} (${seed.nodes.map(({ type }) => type).join(", ")})`,
    workloadOf(seed),
  ]),
);
