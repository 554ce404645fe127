// What a graph expects of its inputs.
import type { DType } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { showShape } from "../layout/layout.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";

/** An axis of an input: a fixed extent, a name for an open one, or `null` for any. */
export type Dimension = number | string | null;

/** An input or output of a graph. What is undefined is not declared. */
export interface Port {
  /** Its key in a run's inputs or outputs. */
  readonly name: string;
  /** The type of the elements. */
  readonly dtype: DType | undefined;
  /** For each axis an extent, a name, or null for any extent. */
  readonly shape: readonly Dimension[] | undefined;
  /** In a loaded model: it is a list of such arrays. */
  readonly isSequence?: true;
  /** In a loaded model: it may be null, and an input may be left out. */
  readonly isOptional?: true;
}

/** An input or an output of a run. A loaded model may have a sequence, as a list, or an empty optional, as null. */
export type RunValue = NDArray | readonly NDArray[] | null;

/** Arrays by the names of a graph's inputs. */
export type Feeds = Readonly<Record<string, RunValue>> | ReadonlyMap<string, RunValue>;

/** @internal As in `float32 [batch, 3, ?]`. */
export function showType({
  dtype,
  shape,
  isSequence,
  isOptional,
}: Omit<Port, "name" | "dtype"> & { dtype?: string }): string {
  const extents = shape ? `[${shape.map((extent) => extent ?? "?").join(", ")}]` : "of any shape";
  return `${isOptional ? "optional " : ""}${isSequence ? "list of " : ""}${dtype ?? "any dtype"} ${extents}`;
}

function showInputs(ports: readonly Port[]): string {
  if (ports.length === 0) return "the graph has no inputs";
  return `the graph expects ${ports.map((port) => `${JSON.stringify(port.name)}: ${showType(port)}`).join(", ")}`;
}

/** @internal */
export function missingInput(caller: string, port: Port, ports: readonly Port[]): NdError {
  return new NdError("argument", `${caller}: the input ${show(port.name)} is missing; ${showInputs(ports)}`);
}

function fits(declared: Port["shape"], shape: readonly number[]): boolean {
  if (declared === undefined) return true;
  const differs = (extent: Dimension, axis: number): boolean => typeof extent === "number" && extent !== shape[axis];
  return declared.length === shape.length && !declared.some(differs);
}

function checkTensor(caller: string, port: Port, value: unknown): NDArray {
  const array = checkArray(`${caller}: the input "${port.name}"`, value);
  const hasDType = port.dtype === undefined || port.dtype === array.dtype;
  if (hasDType && (port.isSequence || fits(port.shape, array.layout.shape))) return array;
  const found = `${array.dtype} ${showShape(array.shape)}`;
  const message = `${caller}: the input ${show(port.name)} must be ${showType(port)}, got ${found}`;
  throw new NdError(hasDType ? "shape" : "dtype", message);
}

function checkFeed(caller: string, port: Port, value: unknown): RunValue {
  if (port.isOptional && value === null) return null;
  if (!port.isSequence) return checkTensor(caller, port, value);
  if (Array.isArray(value)) return Array.from(value, (item) => checkTensor(caller, port, item));
  throw new NdError("argument", `${caller}: the input ${show(port.name)} must be a list of arrays, got ${show(value)}`);
}

/** @internal The value for each of `ports`, or undefined where none is given. `places` has their indices by name. */
export function checkFeeds(
  caller: string,
  ports: readonly Port[],
  places: ReadonlyMap<string, number>,
  feeds: unknown,
): (RunValue | undefined)[] {
  if (typeof feeds !== "object" || feeds === null || Array.isArray(feeds) || feeds instanceof NDArray) {
    const expected = "expected an object or a Map of arrays by name";
    throw new NdError("argument", `${caller}: ${expected}, got ${show(feeds)}; ${showInputs(ports)}`);
  }
  const arrays = ports.map((port): RunValue | undefined => (port.isOptional ? null : undefined));
  for (const [name, value] of feeds instanceof Map ? feeds : Object.entries(feeds)) {
    const index = places.get(name);
    if (index === undefined)
      throw new NdError("argument", `${caller}: there is no input ${show(name)}; ${showInputs(ports)}`);
    arrays[index] = checkFeed(caller, ports[index], value);
  }
  return arrays;
}

/** @internal Refuses arrays in which axes of one name have different extents. */
export function checkNamedAxes(
  caller: string,
  ports: readonly Port[],
  arrays: readonly (RunValue | undefined)[],
): void {
  const seen = new Map<string, { extent: number; port: Port }>();
  ports.forEach((port, index) => {
    port.shape?.forEach((name, axis) => {
      const extent = (arrays[index] as NDArray | undefined)?.layout.shape[axis];
      if (typeof name !== "string" || extent === undefined) return;
      const first = seen.get(name) ?? { extent, port };
      seen.set(name, first);
      if (first.extent === extent) return;
      const places = `${first.extent} in the input ${show(first.port.name)} but ${extent} in ${show(port.name)}`;
      throw new NdError("shape", `${caller}: the dimension ${show(name)} is ${places}`);
    });
  });
}
