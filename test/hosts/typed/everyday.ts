// Compiled under strict, and never run.
import * as nd from "ndwasm";

type Is<Found, Wanted> = [Found, Wanted] extends [Wanted, Found] ? (0 extends 1 & Found ? never : true) : never;
/** `typeOf(value).is<T>(true)` compiles only if the value has just that type. */
declare function typeOf<Found>(value: Found): { is<Wanted>(proof: Is<Found, Wanted>): void };

declare const unknown: nd.NDArray;
declare const count: number;
const floats = nd.zeros([2, 2], { dtype: "float32" });

// Elements.
typeOf(nd.mean(unknown).item() * 100).is<number>(true);
typeOf(nd.mean([1, 2]).item()).is<number>(true);
typeOf(floats.get([0, 0])).is<number>(true);
typeOf(nd.argmax(unknown).item()).is<bigint>(true);
typeOf(nd.any(unknown).item()).is<boolean>(true);
typeOf(floats.toArray()).is<nd.Nested<number>>(true);
typeOf([...floats]).is<(number | nd.NDArray<"float32">)[]>(true);
typeOf(floats.data).is<Float32Array>(true);
typeOf(unknown.astype("float16").data).is<Uint16Array>(true);
typeOf(unknown.astype("float16").toTypedArray()).is<Float32Array<ArrayBuffer>>(true);
typeOf(Array.from(floats.toTypedArray())).is<number[]>(true);
typeOf(Array.from(unknown.toTypedArray())).is<(number | bigint)[]>(true);
export const responses = [new Response(floats.toTypedArray()), new Response(unknown.toTypedArray())];

// An array of unknown dtype has every real element, and passes for any dtype.
typeOf(unknown.item()).is<number | bigint | boolean>(true);
typeOf(unknown.toArray()).is<nd.Nested>(true);
typeOf(unknown.data).is<nd.TypedArray>(true);
typeOf(nd.add(unknown, floats).item()).is<number>(true);
typeOf(nd.concatenate([nd.zeros(1, { dtype: "bool" }), unknown]).item()).is<number | bigint | boolean>(true);
typeOf(nd.concatenate([unknown, nd.zeros(1, { dtype: "bool" })]).item()).is<number | bigint | boolean>(true);
typeOf(nd.array(unknown.toArray()).item()).is<number | bigint | boolean>(true);
export let held = floats;
held = unknown;
held = nd.add(held, nd.multiply(unknown, 0.1));
export const total = [floats, floats].reduce((sum, next) => nd.add(sum, next));
export const activations: nd.UnaryFunction[] = [nd.tanh, nd.isnan, (a) => nd.maximum(a, 0)];

// Only a literal shows whether a number is whole.
typeOf(nd.add(unknown.astype("int32"), count).dtype).is<"int32" | "float64">(true);

// Results of several arrays.
typeOf(nd.unique(floats, { returnCounts: true }).counts.item()).is<bigint>(true);
typeOf(nd.unique(floats, { returnCounts: true }).inverse?.item()).is<bigint | undefined>(true);
typeOf(nd.valueAndGrad((a: nd.NDArray<"float32">) => nd.sum(a))(floats).grad.dtype).is<"float32">(true);
typeOf(nd.keep({ floats }).floats.dtype).is<"float32">(true);

const graph = new nd.Graph();
export let value = graph.input("x");
value = graph.qr(value).pick("q");
value = graph.qr(value, { mode: "r" });
value = graph.unique(value, { returnCounts: true }).pick("counts");
value = graph.histogram(value, { weights: value }).pick("edges");
value = graph.split(graph.concatenate([value, [1, 2], floats]), 2).pick(0);
value = graph.einsum("i,i", graph.add(value, [1, 2]), graph.arange(0, 4, 2, { dtype: "int8" }));
value = graph.clip(graph.flatnonzero(value), null, value);
graph.output("y", graph.sum(value, { axis: 0, dtype: "float64" }));

// Mistakes.
// @ts-expect-error: the dtypes are known to differ
held = nd.argmax(floats);
// @ts-expect-error: a result's dtype is not taken from where it goes
export const wishful: nd.NDArray<"int8"> = nd.zeros(1);
// @ts-expect-error: an index is a bigint
export const next = nd.argmax(floats).item() + 1;
// @ts-expect-error: what is written to is an array
nd.add(floats, 1, { out: [0] });
// @ts-expect-error: strings are no elements
nd.sum(["1"]);
// @ts-expect-error: the option is misspelt
nd.sum(floats, { axis: 0, keepdims: true });
// @ts-expect-error: qr has no such part
graph.qr(value).pick("u");
// @ts-expect-error: a graph's op takes no out
graph.sum(value, { axis: 0, out: floats });
