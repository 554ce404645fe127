// The value of a term in one step of a loop: a few lanes of its type, and the arithmetic on them.
import { TYPES, type TypeInfo } from "../dtype.js";
import type { Builder } from "./builder.js";
import { type Byte, bytesOf, cycle, times, VECTOR_BYTES, vectorOf, vectorsOf, ZERO } from "./bytes.js";
import { bodyOf, type Formula } from "./formula.js";
import { i8x16, ValueType } from "./wasm.js";

/** A value with fewer lanes than the step is broadcast: each lane counts `repeats` times, and then all begin again. */
export interface Value {
  readonly type: TypeInfo;
  readonly bytes: readonly Byte[];
  /** The bytes in a lane: those of the type, or for a mask any number. */
  readonly width: number;
  readonly repeats: number;
  /** A `bool` whose lanes have all their bits set or none. Otherwise it is as in memory, where any byte but 0 is true. */
  readonly isMask?: boolean;
}

export function fromBytes(type: TypeInfo, bytes: readonly Byte[], repeats = 1): Value {
  return { type, bytes, width: type.bytes, repeats };
}

export function lanesOf({ bytes, width }: Value): number {
  return bytes.length / width;
}

/** Writes a number that fits `type`, which is not float16. */
export function writeNumber(view: DataView, at: number, type: TypeInfo, number: number | bigint): void {
  if (type === TYPES.float32) view.setFloat32(at, Number(number), true);
  else if (type.kind === "float") view.setFloat64(at, Number(number), true);
  else if (type.bytes === 8) view.setBigInt64(at, BigInt(number), true);
  else view.setInt32(at, Number(number), true);
}

export function constant(code: Builder, type: TypeInfo, number: number | bigint): Value {
  const view = new DataView(new ArrayBuffer(8));
  writeNumber(view, 0, type, number);
  const vector = code.constant(times(VECTOR_BYTES, (index) => view.getUint8(index % type.bytes)));
  return fromBytes(type, bytesOf([vector], type.bytes, type.bytes));
}

/** Gives each lane another width. Byte `b` of a new lane is byte `pick(b)` of the old one, or zero if that is past its end. */
export function reshape(value: Value, width: number, pick: (byte: number) => number): Value {
  const bytes = times(lanesOf(value) * width, (index) => {
    const byte = pick(index % width);
    return byte < value.width ? value.bytes[Math.floor(index / width) * value.width + byte] : ZERO;
  });
  return { ...value, bytes, width };
}

/** The same lanes, with each written out as often as it counts. */
export function expand(value: Value): Value {
  const { width, repeats } = value;
  return repeats === 1 ? value : { ...reshape(value, width * repeats, (byte) => byte % width), width, repeats: 1 };
}

export function resizeMask(code: Builder, mask: Value, width: number): Value {
  if (width >= mask.width) return reshape(mask, width, (byte) => byte % mask.width);
  // Each half of a lane is a mask too, so the one instruction halves lanes of any width.
  const vectors = vectorsOf(code, mask.bytes);
  const halved = times(Math.ceil(vectors.length / 2), (index) =>
    code.value(ValueType.V128, i8x16.narrow_i16x8_s(vectors[2 * index], vectors[2 * index + 1] ?? vectors[2 * index])),
  );
  return resizeMask(code, { ...mask, bytes: bytesOf(halved, mask.bytes.length / 2), width: mask.width / 2 }, width);
}

/** Applies a formula to inputs that are just as its body takes them. By default the result has their type. */
export function apply(code: Builder, formula: Formula, given: readonly Value[], type: TypeInfo = given[0].type): Value {
  const varying = given.filter((input) => lanesOf(input) > 1);
  const repeats = varying.length > 0 && varying.every((input) => input.repeats > 1) ? varying[0].repeats : 1;
  const inputs = given.map((input) => (repeats === 1 && lanesOf(input) > 1 ? expand(input) : input));
  const lanes = Math.max(...inputs.map(lanesOf));
  const width = formula.isPredicate ? inputs[0].width : type.bytes;
  const perVector = VECTOR_BYTES / Math.max(width, inputs[0].width);
  const count = Math.min(perVector, lanes);
  const sets = times(Math.ceil(lanes / perVector), (set) =>
    inputs.map((input) => vectorOf(code, cycle(input.bytes, set * perVector * input.width, count * input.width))),
  );
  const results = code.splice(bodyOf(formula, inputs[0].type), sets);
  const bytes = bytesOf(results, lanes * width, VECTOR_BYTES, count * width);
  return { type: formula.isPredicate ? TYPES.bool : type, bytes, width, repeats, isMask: formula.isPredicate };
}
