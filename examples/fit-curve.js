// node examples/fit-curve.js [POINTS.npy]
// Fits a damped wave, amplitude exp(-decay t) cos(frequency t + phase), to the rows [t, y] of a matrix, by Newton's
// method with Levenberg's damping. With no file it makes up noisy points from 2.5, 0.3, 4 and 0.8.
import process from "node:process";
import * as nd from "ndwasm";

/** @typedef {nd.NDArray<"float64">} Floats */

const NAMES = ["amplitude", "decay", "frequency", "phase"];
const MAX_STEPS = 200;

/** @param {Floats} parameters @param {Floats} t */
function wave(parameters, t) {
  const [amplitude, decay, frequency, phase] = NAMES.map((_, at) => parameters.slice(at));
  const envelope = nd.multiply(amplitude, nd.exp(nd.negative(nd.multiply(decay, t))));
  return nd.multiply(envelope, nd.cos(nd.add(nd.multiply(frequency, t), phase)));
}

function madeUpPoints() {
  const t = nd.linspace(0, 10, 250);
  const noise = nd.defaultRng(1).normal(t.shape, { scale: 0.05 });
  return nd.stack([t, nd.add(wave(nd.array([2.5, 0.3, 4, 0.8]), t), noise)], { axis: 1 });
}

const path = process.argv[2];
const points = (path ? await nd.load(path) : madeUpPoints()).astype("float64");
if (points.ndim !== 2 || points.shape[1] !== 2 || points.shape[0] < NAMES.length) {
  throw new Error(`expected at least ${NAMES.length} rows of [t, y], got shape [${points.shape}]`);
}
const [t, y] = [points.slice(":", 0), points.slice(":", 1)];

/** A wave has a local best fit in every cycle, so start from the strongest frequency that the points can show. */
function firstGuess() {
  const spacing = (nd.max(t).item() - nd.min(t).item()) / t.size;
  const frequencies = nd.linspace(0, Math.PI / spacing, 4 * t.size);
  /** @param {number} frequency */
  const fitAt = (frequency) => {
    const angles = nd.multiply(t, frequency);
    const [c, s] = [nd.cos(angles), nd.sin(angles)].map((part) => 2 * nd.mean(nd.multiply(part, y)).item());
    return [Math.hypot(c, s), 0, frequency, Math.atan2(-s, c)];
  };
  const compiledFit = nd.compile(fitAt);
  const waves = Array.from(frequencies.toTypedArray(), (frequency) => compiledFit(frequency));
  return nd.array(waves.reduce((best, next) => (next[0] > best[0] ? next : best)));
}

/** @param {Floats} parameters */
const loss = (parameters) => nd.mean(nd.square(nd.subtract(wave(parameters, t), y)));
const gradient = nd.grad(loss);

/**
 * Each row of the Hessian is the gradient of one element of the gradient.
 * @param {Floats} parameters @param {number} at
 */
function hessianRow(parameters, at) {
  return nd.grad((point) => gradient(point).slice(at))(parameters);
}

/** @param {Floats} parameters @param {number} damping */
function newtonStep(parameters, damping) {
  const hessian = nd.stack(NAMES.map((_, at) => hessianRow(parameters, at)));
  const curvature = nd.add(hessian, nd.multiply(nd.eye(NAMES.length), damping));
  return nd.subtract(parameters, nd.lstsq(curvature, gradient(parameters)).x);
}

const step = nd.compile(newtonStep);
/** @param {Floats} parameters */
const errorOf = (parameters) => nd.scope(() => Math.sqrt(loss(parameters).item()));

const best = nd.scope(firstGuess);
// More damping means a shorter step. It falls after a step that helps, and rises until no step helps at all.
for (let damping = 1, count = 0; damping < 1e12 && count < MAX_STEPS; count++) {
  const tried = step(best, damping);
  const helps = errorOf(tried) < errorOf(best);
  if (helps) nd.copyTo(best, tried);
  tried.dispose();
  damping *= helps ? 0.3 : 10;
}

for (const [at, name] of NAMES.entries()) console.log(`${name} ${best.get(at).toFixed(3)}`);
console.log(`root mean square error ${errorOf(best).toFixed(3)}`);
