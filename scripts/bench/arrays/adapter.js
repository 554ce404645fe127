// What turns a case into a call: the adapter for any build of ndwasm, and the use of any library's adapter.
import { inputsOf } from "./cases.js";

export function copyOfView(view, copy) {
  const result = copy(view);
  view.dispose();
  return result;
}

export const adapterFor = (nd) => ({
  create: ({ values, shape }) => nd.array(values, { shape }),
  read: (array) => array.toTypedArray(),
  bind({ op, axis }) {
    if (op === "transposed") return (a) => copyOfView(a.transpose(), (view) => view.copy());
    const run = nd[op];
    return axis === undefined ? run : (a) => run(a, { axis });
  },
});

/** A library's result for a case, the call to time, and the inputs to dispose of afterwards. */
export async function prepare(library, task) {
  const run = library.bind(task);
  if (!run) return undefined;
  const inputs = inputsOf(task).map((input) => library.create(input, task.dtype));
  const [a, b] = inputs;
  const compute = () => (b ? run(a, b) : run(a));
  const first = await compute();
  const result = library.read(first);
  first.dispose?.();
  const call = library.isLazy ? async () => (await compute()).dispose() : () => compute().dispose?.();
  return { inputs, result, call, isLazy: library.isLazy };
}
