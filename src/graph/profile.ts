// Where a session's time goes.
import { showShape } from "../layout/layout.js";
import type { Typed } from "../ndarray/op.js";
import type { Node } from "./node.js";

/** The time of one kind of op, or of one node. */
export interface ProfileRow {
  /** The op. Ops that were fused are joined by `+`. */
  op: string;
  /** Only by node: its label. */
  node?: string;
  /** Only by node: the dtype and shape of its first result. */
  result?: string;
  /** For one run, on average. */
  calls: number;
  /** For one run, on average. */
  milliseconds: number;
}

/** @internal Gathers the times of kernels by the nodes that they were for. */
export class Profile {
  /** By the last of their nodes, which may take several kernels in a run. */
  private readonly totals = new Map<Node, Required<ProfileRow> & { lastRun: number }>();
  private runs = 0;

  beginRun(): void {
    this.runs++;
  }

  observe(nodes: readonly Node[], milliseconds: number, { type, layout }: Typed): void {
    const last = nodes.at(-1) as Node;
    const op = nodes.map(({ work }) => work.name).join("+");
    const total = this.totals.get(last) ?? { op, node: last.label, result: "", calls: 0, milliseconds: 0, lastRun: 0 };
    this.totals.set(last, total);
    total.result = `${type.name} ${showShape(layout.shape)}`;
    total.milliseconds += milliseconds;
    if (total.lastRun !== this.runs) total.calls++;
    total.lastRun = this.runs;
  }

  rows(by: "op" | "node"): ProfileRow[] {
    const rows = new Map<unknown, ProfileRow>();
    for (const total of this.totals.values()) {
      const { op, node, result } = total;
      const key = by === "op" ? op : total;
      const row = rows.get(key) ?? { op, ...(by === "node" && { node, result }), calls: 0, milliseconds: 0 };
      rows.set(key, row);
      row.calls += total.calls;
      row.milliseconds += total.milliseconds;
    }
    return [...rows.values()]
      .map((row) => ({ ...row, calls: row.calls / this.runs, milliseconds: row.milliseconds / this.runs }))
      .sort((a, b) => b.milliseconds - a.milliseconds);
  }
}
