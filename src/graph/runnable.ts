// The part of a graph that a session needs. The methods that build one bring every op with them, so they are kept apart.
import { NdError } from "../errors.js";
import { Resource } from "../ndarray/scope.js";
import { Definition, type Terminal } from "./definition.js";
import type { Port } from "./signature.js";

/** @internal Copies, which the caller may change. */
export function portsOf(terminals: Iterable<Terminal>): Port[] {
  return Array.from(terminals, ({ port }) => ({ ...port, shape: port.shape?.slice() }));
}

/** The part of a `Graph` that a `Session` needs: its named inputs and outputs, and the nodes between them. */
export class RunnableGraph extends Resource {
  /** @internal What a loader makes. It is `Graph`, unless a bundler has found that the app never names that. */
  static Loaded: new () => RunnableGraph = RunnableGraph;

  /** @internal */
  protected readonly definition = new Definition();

  /** What a run must be fed. */
  get inputs(): Port[] {
    return portsOf(this.definition.inputs.values());
  }

  /** What a run gives. The dtypes and shapes are those that follow from the inputs', or that a loaded model declares. */
  get outputs(): Port[] {
    return portsOf(this.definition.outputs.values());
  }

  /** @internal */
  definitionFor(caller: string): Definition {
    if (!this.released && !this.definition.isLost) return this.definition;
    const reason = this.released ? "it was disposed" : "shutdown() dropped its memory";
    throw new NdError("disposed", `${caller}: the graph can no longer be used: ${reason}`);
  }

  /** @internal */
  protected override release(): void {
    this.definition.letGo();
  }
}
