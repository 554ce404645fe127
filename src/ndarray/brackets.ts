// `x[0] = 9`, `x[mask]` and `x.length` are errors, where JavaScript would add a property or give undefined.
//
// Only a `Proxy` can see every subscript. It goes at the end of the chain of prototypes, which no lookup of a real member
// reaches. An assignment that adds a field would reach it, so this folder's tsconfig.json has fields defined instead.
import { NdError, show } from "../errors.js";
import { Resource } from "./scope.js";

/** How a subscript begins once JavaScript has made it a string: a number, a list of them, a slice or an array. */
const SUBSCRIPT = /^([-\d:.]|array\()/;

export function refuseBrackets(ArrayClass: abstract new (...values: never[]) => Resource): void {
  const check = (key: string | symbol, receiver: unknown): void => {
    if (typeof key !== "string" || !(receiver instanceof ArrayClass)) return;
    if (key === "length") throw new NdError("argument", `${show(receiver)} has no length; use size or shape[0]`);
    if (SUBSCRIPT.test(key)) {
      throw new NdError(
        "index",
        `${show(receiver)} cannot be indexed with brackets; use get(), set(), slice() or data`,
      );
    }
  };
  const handler: ProxyHandler<object> = {
    get(target, key, receiver) {
      check(key, receiver);
      return Reflect.get(target, key, receiver);
    },
    set(target, key, value, receiver) {
      check(key, receiver);
      return Reflect.set(target, key, value, receiver);
    },
  };
  Object.setPrototypeOf(Resource.prototype, new Proxy({}, handler));
}
