// Casts, spelt out one value at a time.
import * as nd from "../../src/index.js";

export function halfValue(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const special = fraction ? NaN : Infinity;
  const finite = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return (bits & 0x8000 ? -1 : 1) * (exponent === 31 ? special : finite);
}

function roundToHalf(value) {
  if (value === 0 || !Number.isFinite(value)) return value;
  let step = 2 ** -24;
  while (Math.abs(value) >= 2048 * step) step *= 2;
  const steps = Math.abs(value) / step;
  const rounded = (steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps)) * step;
  return Math.sign(value) * (rounded > 65504 ? Infinity : rounded);
}

/** `Number` would round first, and might make a tie that is not there: fold the bits that it drops into one. */
function roundToSingle(value) {
  if (typeof value === "number" || (value < 2n ** 53n && value > -(2n ** 53n))) return Math.fround(Number(value));
  return Math.fround(Number(value & 2047n ? (value & ~2047n) | 2048n : value));
}

/** A float saturates at the range of the instruction that truncates it, and only then wraps. */
function truncate(value, dtype) {
  if (Number.isNaN(value)) return 0n;
  const bits = /64|uint32/.test(dtype) ? 63n : 31n;
  const [low, high] = [-(2n ** bits), 2n ** (dtype === "uint64" ? 64n : bits) - 1n];
  return value < low ? low : value > high ? high : BigInt(Math.trunc(value));
}

/** `value`, an element of dtype `from`, as `toTypedArray` gives it after a cast to `to`. */
export function castValue(value, from, to) {
  if (to === "bool") return Number(Number(value) !== 0);
  if (to === "float64") return Number(value);
  if (to === "float32") return roundToSingle(value);
  if (to === "float16") return roundToHalf(Number(value));
  const whole = from.startsWith("float") ? truncate(value, to) : BigInt(value);
  const bits = Number(to.match(/\d+/)[0]);
  const wrapped = to.startsWith("u") ? BigInt.asUintN(bits, whole) : BigInt.asIntN(bits, whole);
  return bits === 64 ? wrapped : Number(wrapped);
}

const POWERS = [7n, 8n, 11n, 15n, 16n, 24n, 31n, 32n, 53n, 63n].map((power) => 2n ** power);
const INTEGERS = [
  0n,
  1n,
  3n,
  65519n,
  65520n,
  2n ** 60n + 2n ** 36n + 1n,
  ...POWERS.flatMap((p) => [p - 1n, p, p + 1n]),
];
const FLOATS = [0.1, 0.5, 0.99, 1.5, 2.5, 255.9, 3e-8, 6.1e-5, 1e-40, 1e-320, 2 ** 64, 1e39, 1e300, Infinity, NaN];

/** An array of the values of `dtype` at which casts go wrong. */
export function awkwardValues(dtype) {
  const isFloat = dtype.startsWith("float");
  const values = (isFloat ? [...FLOATS, ...INTEGERS.map(Number)] : INTEGERS).flatMap((value) => [value, -value]);
  return nd.array(
    values.map((value) => castValue(value, isFloat ? "float64" : "int64", dtype)),
    { dtype },
  );
}
