import type { Block } from "./records.js";

/** Leaves out the first and the last rows of a table that arrives a block at a time. */
export class Trimmer {
  /** The latest rows, which wait here until it is known that they are not the last. */
  private held: Block = { rows: [], lines: [] };

  constructor(
    private atStart: number,
    private readonly atEnd: number,
  ) {}

  /** The rows that are now known to stay. */
  pass(block: Block): Block {
    const rows = this.held.rows.concat(block.rows);
    const lines = this.held.lines.concat(block.lines);
    const start = Math.min(this.atStart, rows.length);
    const end = Math.max(rows.length - this.atEnd, start);
    this.atStart -= start;
    this.held = { rows: rows.slice(end), lines: lines.slice(end) };
    return { rows: rows.slice(start, end), lines: lines.slice(start, end) };
  }
}
