// The gradient of a two-layer network's loss, on one thread, beside jax-js and TensorFlow.js's wasm back end.
// Arguments choose batch sizes.
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import * as nd from "../../../dist/node/index.js";
import { TOLERANCE } from "../agreement.js";
import { seededInputs } from "../inputs.js";
import { cachePath, choose } from "../measure.js";
import { jax, tf } from "../peers.js";
import { checkResults, disposeAll, inJax, inNdwasm, inTensorFlow } from "../programs/contenders.js";
import { checkTarget, printRow } from "../report.js";
import { least, ratio, scaled } from "../statistics.js";
import { timeInTurns } from "../timing.js";

const [PIXELS, HIDDEN, CLASSES] = [784, 256, 10];
const CASES = [64, 128, 256].map((batch) => ({ name: `batch ${batch}`, batch }));
const COLUMNS = ["ndwasm", "jax-js", "tfjs", "fused"];
const NAME_WIDTH = 12;

/** Images, one-hot labels, and then the weights and biases of both layers. */
function inputsFor(batch) {
  const draw = seededInputs();
  const labels = new Float32Array(batch * CLASSES);
  for (const [row, label] of draw(Uint8Array, [batch], 0, CLASSES).values.entries()) labels[row * CLASSES + label] = 1;
  const shapes = [[PIXELS, HIDDEN], [HIDDEN], [HIDDEN, CLASSES], [CLASSES]];
  const parameters = shapes.map((shape) => draw(Float32Array, shape, -0.1, 0.1));
  return [draw(Float32Array, [batch, PIXELS], 0, 1), { values: labels, shape: [batch, CLASSES] }, ...parameters];
}

const ndwasmGradient = nd.grad(([w1, b1, w2, b2], images, labels) => {
  const hidden = nd.maximum(nd.add(nd.matmul(images, w1), b1), 0);
  const logits = nd.add(nd.matmul(hidden, w2), b2);
  return nd.divide(nd.sum(nd.multiply(nd.logSoftmax(logits, { axis: -1 }), labels)), -images.shape[0]);
});

const jaxGradient = jax.grad(([w1, b1, w2, b2], images, labels) => {
  const [batch] = images.shape;
  const hidden = jax.nn.relu(jax.numpy.matmul(images, w1).add(b1));
  const logits = jax.numpy.matmul(hidden, w2).add(b2);
  return jax.nn.logSoftmax(logits, -1).mul(labels).sum().div(-batch);
});

/** A fused layer saves passes, but also works out a gradient for the images. Both ways are timed. */
const TF_LAYERS = {
  plain(a, b, bias, activation) {
    const sum = tf.add(tf.matMul(a, b), bias);
    return activation === "relu" ? tf.relu(sum) : sum;
  },
  fused: (a, b, bias, activation) => tf.fused.matMul({ a, b, bias, activation }),
};

const tfGradient = (layer) => (parameters, images, labels) =>
  tf.grads((w1, b1, w2, b2) => {
    const logits = layer(layer(images, w1, b1, "relu"), w2, b2, "linear");
    return tf.losses.softmaxCrossEntropy(labels, logits);
  })(parameters);

/** tfjs-core's build for Node has no gradients, and the module that registers them can only be read by a bundler. */
async function registerTensorFlowGradients() {
  const outfile = cachePath("tfjs-gradients.mjs");
  const stdin = {
    contents: 'import "@tensorflow/tfjs-core/dist/register_all_gradients";',
    resolveDir: import.meta.dirname,
  };
  buildSync({ stdin, bundle: true, format: "esm", outfile });
  await import(pathToFileURL(outfile));
}

const ofInputs =
  (gradient) =>
  (images, labels, ...parameters) =>
    gradient(parameters, images, labels);

await registerTensorFlowGradients();
console.log(
  "Milliseconds for a gradient, with TensorFlow.js's layers plain and fused; then the lead over the fastest peer.",
);
printRow("", [...COLUMNS, "lead"], NAME_WIDTH);
const leads = [];
for (const { name, batch } of choose(CASES)) {
  const inputs = inputsFor(batch);
  const contenders = {
    ndwasm: inNdwasm(nd.compile(ofInputs(ndwasmGradient)), inputs),
    "jax-js": await inJax(jax, ofInputs(jaxGradient), inputs),
    tfjs: inTensorFlow(tf, ofInputs(tfGradient(TF_LAYERS.plain)), inputs),
    fused: inTensorFlow(tf, ofInputs(tfGradient(TF_LAYERS.fused)), inputs),
  };
  checkResults(name, contenders, contenders.ndwasm, TOLERANCE.float32);
  const seconds = await timeInTurns(contenders, { milliseconds: 40, slowPeersRest: true });
  for (const { arrays } of Object.values(contenders)) disposeAll(arrays);
  const { ndwasm, ...peers } = seconds;
  const lead = ratio(least(Object.values(peers)), ndwasm);
  leads.push({ name, lead });
  printRow(name, [...COLUMNS.map((column) => scaled(seconds[column], 1000)), lead], NAME_WIDTH);
}
for (const { name, lead } of leads) checkTarget(`over the fastest peer, ${name}`, lead, { atLeast: 1.3 });
