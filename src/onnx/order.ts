// An order in which a graph's nodes can run.
import { NdError } from "../errors.js";
import { DependencyTracker } from "../graph/dependency-tracker.js";
import { type GraphProto, type NodeProto, subgraphsOf } from "./schema.js";

export function labelOf({ name, opType = "", outputs }: NodeProto): string {
  return `${opType} node ${JSON.stringify(name || (outputs?.[0] ?? ""))}`;
}

function namesDefinedBy({ nodes = [], initializers = [], inputs = [] }: GraphProto): Set<string | undefined> {
  return new Set([
    ...nodes.flatMap(({ outputs = [] }) => outputs),
    ...[...initializers, ...inputs].map(({ name }) => name),
  ]);
}

/** The names that a node reads, with those that its subgraphs take from outside. */
function namesReadBy(node: NodeProto): string[] {
  const captured = subgraphsOf(node).flatMap((graph) => {
    const own = namesDefinedBy(graph);
    const { nodes = [], outputs = [] } = graph;
    return [...nodes.flatMap(namesReadBy), ...outputs.map(({ name = "" }) => name)].filter((name) => !own.has(name));
  });
  return (node.inputs ?? []).concat(captured);
}

/** The file's order, which its exporter chose, except that a node waits for those that it reads. */
export function sortNodes({ nodes = [] }: GraphProto): NodeProto[] {
  const producers = new Map(nodes.flatMap((node) => (node.outputs ?? []).map((name) => [name, node] as const)));
  producers.delete("");
  const tracker = new DependencyTracker<NodeProto, NodeProto>();
  const sorted: NodeProto[] = [];
  for (const node of nodes) {
    tracker.add(
      node,
      namesReadBy(node).flatMap((name) => producers.get(name) ?? []),
    );
    for (let ready = tracker.takeFree(); ready.length > 0; ready = tracker.takeFree()) {
      for (const next of ready) {
        sorted.push(next);
        tracker.markSatisfied(next);
      }
    }
  }
  if (tracker.size === 0) return sorted;
  // A stuck node may only be downstream of the cycle, but following what it waits for must enter it.
  const visited = new Set<NodeProto>();
  let stuck = nodes.find((node) => !tracker.isSatisfied(node)) as NodeProto;
  for (; !visited.has(stuck); [stuck] = tracker.waitingFor(stuck)) visited.add(stuck);
  throw new NdError("format", `the graph has a cycle: the ${labelOf(stuck)} depends on its own result`);
}
