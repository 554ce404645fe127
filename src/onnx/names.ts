// What each name means in a graph, or else in the graphs around it.
import { NdError, show } from "../errors.js";
import type { Value } from "../graph/node.js";

export class Names {
  readonly own = new Map<string, Value>();

  constructor(private readonly outer?: Names) {}

  define(name: string | undefined, value: Value): void {
    if (!name) throw new NdError("format", "an input or an initializer has no name");
    if (this.own.has(name)) throw new NdError("format", `${show(name)} is defined twice`);
    this.own.set(name, value);
  }

  find(name = ""): Value {
    const value = this.own.get(name) ?? this.outer?.find(name);
    if (value === undefined) throw new NdError("format", `${show(name)} is read, but nothing defines it`);
    return value;
  }
}
