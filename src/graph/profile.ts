// Where a session's time goes.
import { showShape } from "../layout/layout.js";
import type { Observer } from "./executor.js";
import type { Operation } from "./node.js";

/** The time of one kind of op, or of one node. */
export interface ProfileRow {
  /** The op. Ops that were fused at load are joined by `+`. */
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

/** @internal Gathers what `observe` is told over `runs` runs. */
export function createProfile(by: "op" | "node", runs: number): { observe: Observer; rows(): ProfileRow[] } {
  const totals = new Map<unknown, ProfileRow>();
  return {
    observe(step, milliseconds, { dtype, layout }) {
      const op = (step.work as Operation).name;
      const key = by === "op" ? op : step;
      let row = totals.get(key);
      if (row === undefined) {
        const detail = by === "op" ? {} : { node: step.node.label, result: `${dtype} ${showShape(layout.shape)}` };
        row = { op, ...detail, calls: 0, milliseconds: 0 };
        totals.set(key, row);
      }
      row.calls++;
      row.milliseconds += milliseconds;
    },
    rows: () =>
      [...totals.values()]
        .map((row) => ({ ...row, calls: row.calls / runs, milliseconds: row.milliseconds / runs }))
        .sort((a, b) => b.milliseconds - a.milliseconds),
  };
}
