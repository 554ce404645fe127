// Importing this makes the array functions methods of every array.
import { NDArray } from "../ndarray/ndarray.js";
import * as ops from "../ops/index.js";

/**
 * JSON of each method's name, with the place of the array among its function's arguments. Only the types show which
 * functions take an array, so the build fills this in as it declares the methods: see scripts/build-methods.js.
 */
declare const METHOD_PLACES: string;

type ArrayFunction = (...values: unknown[]) => unknown;

function methodOf(call: ArrayFunction, place: number): ArrayFunction {
  if (place === 0) {
    return function (this: NDArray, ...values) {
      return call(this, ...values);
    };
  }
  return function (this: NDArray, condition, ...values) {
    return call(condition, this, ...values);
  };
}

for (const [name, place] of Object.entries<number>(JSON.parse(METHOD_PLACES))) {
  if (name in NDArray.prototype) continue;
  const method = methodOf(Reflect.get(ops, name), place);
  // As a class would define it: named, and not enumerable.
  Object.defineProperty(method, "name", { value: name });
  Object.defineProperty(NDArray.prototype, name, { value: method, writable: true, configurable: true });
}
