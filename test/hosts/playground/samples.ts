// Small files of each kind that the playground opens.
import * as nd from "../../../src/index.js";
import { externalTensor, model } from "../../onnx/models.js";

export const FRUIT = ["apple", "pear", "plum", "fig", "café"];
export const TOOLS = ["saw", "drill", "file", "axe", "awl"];
export const CORPUS = `${FRUIT.join(" ")}\n${TOOLS.join(" ")}\n`.repeat(2000);
export const ROYALS = "man 1 0 0.1\nwoman 1 1 0.1\nking 1 0 1.5\nqueen 1 1 1.5\napple -1 0.2 0\n";
export const RAIN = "city,mm,days\nKöln,61.5,12\nBonn,,9\nKöln,1020.25,30\n";
export const MARKUP = "<img/src=x/onerror=console.log(1)>";
/** With these settings a run goes on until it is stopped. */
export const ENDLESS = { epochs: 1_000_000 };

export const npy = (make) => nd.scope(() => nd.encode(make()));
export const npz = (make) => nd.scope(() => nd.encodeAll(make()));

export const ARRAY_FILE = npz(() => ({
  cube: nd.arange(24).reshape([2, 3, 4]),
  wide: nd.arange(6300).reshape([70, 90]),
  labels: ["cat", MARKUP],
}));

/** y = |x · [[1, 2], [3, -4]]|, with the weights at `location`. */
export const modelWithWeightsAt = (location) =>
  model({
    inputs: { x: ["float32", ["batch", 2]] },
    weights: { w: externalTensor([2, 2], { location }) },
    nodes: ["h = MatMul x w", "y = Abs h"],
  });
export const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, -4).buffer);
export const MODEL_FILES = { "net.onnx": modelWithWeightsAt("net.data"), "net.data": WEIGHTS };
