// Continuous distributions. `Math` is AssemblyScript's own, compiled into the module, so it is the same on every host.
import { Distribution } from "../abi/random";
import { Stream } from "./stream";

/** Marsaglia and Tsang's method, for a shape of at least one: d·(1 + x/√(9d))³ for a normal x, with a squeeze. */
function largeGamma(stream: Stream, shape: f64): f64 {
  const d = shape - 1.0 / 3.0;
  const c = 1 / (3 * sqrt(d));
  let cube: f64;
  let accepted: bool;
  do {
    const x = stream.normal();
    const root = 1 + c * x;
    const square = x * x;
    const u = stream.uniform();
    cube = root * root * root;
    accepted =
      root > 0 && (u < 1 - 0.0331 * square * square || Math.log(u) < 0.5 * square + d * (1 - cube + Math.log(cube)));
  } while (!accepted);
  return d * cube;
}

/** Gamma(a) is Gamma(a + 1) · exp(-E / a), for an exponential E. */
function gamma(stream: Stream, shape: f64): f64 {
  if (shape >= 1) return largeGamma(stream, shape);
  return largeGamma(stream, shape + 1) * Math.exp(-stream.exponential() / shape);
}

function logGamma(stream: Stream, shape: f64): f64 {
  return Math.log(largeGamma(stream, shape + 1)) - stream.exponential() / shape;
}

/** X / (X + Y) for two gamma variates. With small shapes both can underflow, so their ratio is taken in one piece. */
function beta(stream: Stream, a: f64, b: f64): f64 {
  const least = min(a, b);
  if (least >= 1) return 1 / (1 + largeGamma(stream, b) / largeGamma(stream, a));
  const ratio = largeGamma(stream, b + 1) / largeGamma(stream, a + 1);
  const exponent = (stream.exponential() * (least / a) - stream.exponential() * (least / b)) / least;
  return 1 / (1 + ratio * Math.exp(exponent));
}

/** One variate. The parameters are finite and in the distribution's domain. */
// @inline
export function continuous(stream: Stream, distribution: i32, first: f64, second: f64): f64 {
  switch (distribution) {
    case Distribution.Exponential:
      return first * stream.exponential();
    case Distribution.Gamma:
      return second * gamma(stream, first);
    case Distribution.LogGamma:
      return logGamma(stream, first);
    case Distribution.Beta:
      return beta(stream, first, second);
    case Distribution.ChiSquare:
      return 2 * gamma(stream, first / 2);
    case Distribution.StudentT:
      return stream.normal() * sqrt(first / (2 * gamma(stream, first / 2)));
    case Distribution.LogNormal:
      return Math.exp(first + second * stream.normal());
    case Distribution.Laplace:
      return first + second * copysign(stream.exponential(), stream.uniform() - 0.5);
    case Distribution.Logistic: {
      const u = stream.uniform();
      return first + second * Math.log(u / (1 - u));
    }
    case Distribution.Gumbel:
      return first - second * Math.log(stream.exponential());
    case Distribution.Weibull:
      return Math.exp(Math.log(stream.exponential()) / first);
    case Distribution.Pareto:
      return Math.expm1(stream.exponential() / first);
    case Distribution.Rayleigh:
      return first * sqrt(2 * stream.exponential());
    default:
      return unreachable();
  }
}
