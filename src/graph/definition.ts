// A graph's contents, which it shares with its sessions.
import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { type Resource, unscoped } from "../ndarray/scope.js";
import type { Ledger } from "../runtime/ledger.js";
import { engine } from "../runtime/runtime.js";
import type { Node, Value } from "./node.js";
import type { Port } from "./signature.js";

export interface Terminal {
  readonly port: Port;
  readonly value: Value;
}

/** It only ever grows, and frees its constants and packed weights when the graph and every session have let go. */
export class Definition {
  /** By name. */
  readonly inputs = new Map<string, Terminal>();
  readonly outputs = new Map<string, Terminal>();
  readonly nodes: Node[] = [];
  /** What a loaded model calls its values. One that was folded or fused away is undefined. */
  readonly innerValues = new Map<string, Value | undefined>();
  /** Whether axes of one name must agree. Exporters reuse names carelessly, so in a loaded model they need not. */
  namesBind = true;
  /** While a model is loaded into a stash: gives a view of the same elements there, if they are worth sharing. */
  share: ((array: NDArray) => NDArray | undefined) | undefined;
  /** Of the memory that it owns, if it owns any. */
  private ledger: Ledger | undefined;
  private readonly owned: Resource[] = [];
  private holders = 1;

  get isLost(): boolean {
    return this.ledger?.isOpen === false;
  }

  /** A value of a loaded model, or undefined if none has the name. */
  innerValue(caller: string, name: string): Value | undefined {
    const value = this.innerValues.get(name);
    if (value || !this.innerValues.has(name)) return value;
    const remedy = `load the model with { keep: [${show(name)}] }`;
    throw new NdError("argument", `${caller}: the value ${show(name)} was optimized away at load; ${remedy}`);
  }

  /** Makes a resource that belongs to the graph, and to no scope. */
  own<T extends Resource>(create: () => T): T {
    const resource = unscoped(create);
    this.ledger ??= engine().ledger;
    this.owned.push(resource);
    return resource;
  }

  /** A read-only hold on `array`, whose elements nobody may change afterwards. */
  keep(array: NDArray): NDArray {
    array.materialize();
    return this.own(() => this.share?.(array) ?? array.view(array.layout, 0, true));
  }

  hold(): this {
    this.holders++;
    return this;
  }

  letGo(): void {
    if (--this.holders === 0) for (const resource of this.owned.splice(0)) resource.dispose();
  }
}
