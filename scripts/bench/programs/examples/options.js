// Black-Scholes prices of European call options. JavaScript has no erf, so every version takes the normal
// distribution from the same polynomial, Abramowitz and Stegun's 26.2.17.
import { numpy as np } from "@jax-js/jax";
import * as nd from "../../../../dist/node/index.js";

const OPTIONS = 100_000;
const RATE = 0.02;
const VOLATILITY = 0.3;
const DRIFT = RATE + VOLATILITY ** 2 / 2;
const P = 0.2316419;
const [B1, B2, B3, B4, B5] = [0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429].map(
  (coefficient) => coefficient / Math.sqrt(2 * Math.PI),
);

export const isComputeBound = true;
export const inputs = (draw) => [
  draw(Float64Array, [OPTIONS], 50, 150),
  draw(Float64Array, [OPTIONS], 50, 150),
  draw(Float64Array, [OPTIONS], 0.25, 5),
];

function ndwasmNormal(d) {
  const t = nd.divide(1, nd.add(nd.multiply(nd.abs(d), P), 1));
  const polynomial = [B4, B3, B2, B1].reduce((sum, b) => nd.multiply(nd.add(sum, b), t), nd.multiply(t, B5));
  const tail = nd.multiply(nd.exp(nd.multiply(nd.square(d), -0.5)), polynomial);
  return nd.where(nd.greater(d, 0), nd.subtract(1, tail), tail);
}

export function ndwasm(spot, strike, years) {
  const spread = nd.multiply(nd.sqrt(years), VOLATILITY);
  const d1 = nd.divide(nd.add(nd.log(nd.divide(spot, strike)), nd.multiply(years, DRIFT)), spread);
  const d2 = nd.subtract(d1, spread);
  const discounted = nd.multiply(strike, nd.exp(nd.multiply(years, -RATE)));
  return nd.subtract(nd.multiply(spot, ndwasmNormal(d1)), nd.multiply(discounted, ndwasmNormal(d2)));
}

function jaxNormal(d) {
  const t = np.reciprocal(np.abs(d.ref).mul(P).add(1));
  const polynomial = [B4, B3, B2]
    .reduce((sum, b) => sum.add(b).mul(t.ref), t.ref.mul(B5))
    .add(B1)
    .mul(t);
  const tail = np.exp(np.square(d.ref).mul(-0.5)).mul(polynomial);
  return np.where(d.greater(0), np.subtract(1, tail.ref), tail);
}

export function jax(spot, strike, years) {
  const spread = np.sqrt(years.ref).mul(VOLATILITY);
  const d1 = np.log(spot.ref.div(strike.ref)).add(years.ref.mul(DRIFT)).div(spread.ref);
  const d2 = d1.ref.sub(spread);
  const discounted = strike.mul(np.exp(years.mul(-RATE)));
  return spot.mul(jaxNormal(d1)).sub(discounted.mul(jaxNormal(d2)));
}

export const loopResults = () => [new Float64Array(OPTIONS)];

function normal(d) {
  const t = 1 / (Math.abs(d) * P + 1);
  const tail = Math.exp(-0.5 * d * d) * t * (B1 + t * (B2 + t * (B3 + t * (B4 + t * B5))));
  return d > 0 ? 1 - tail : tail;
}

export function loop(spots, strikes, terms, prices) {
  for (let at = 0; at < OPTIONS; at++) {
    const spot = spots[at];
    const strike = strikes[at];
    const years = terms[at];
    const spread = Math.sqrt(years) * VOLATILITY;
    const d1 = (Math.log(spot / strike) + years * DRIFT) / spread;
    prices[at] = spot * normal(d1) - strike * Math.exp(-RATE * years) * normal(d1 - spread);
  }
}
