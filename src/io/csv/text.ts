// A column that is read as text.
import type { Reading } from "../reading.js";
import type { Block } from "./records.js";
import { isBlank, passesForNumber, unmarkCell } from "./spelling.js";

const CELLS_AT_A_TIME = 1 << 14;

export class TextColumn {
  characters = 0;
  isAllBlank = true;
  /** Whether every cell is a number that was marked as text. */
  private isAllMarked = true;
  private readonly cells: string[] = [];

  get length(): number {
    return this.cells.length;
  }

  add({ rows }: Block, index: number): void {
    // The parser's cells are slices, each of which would keep its whole block of the file alive.
    for (const cell of structuredClone(rows.map((row) => row[index] ?? ""))) {
      this.cells.push(cell);
      this.characters += cell.length;
      this.isAllBlank &&= isBlank(cell);
      this.isAllMarked &&= cell[0] === "'" && passesForNumber(cell);
    }
  }

  *toList(): Reading<string[]> {
    const { cells } = this;
    for (let row = 0; row < cells.length; row++) {
      cells[row] = unmarkCell(cells[row], this.isAllMarked);
      if (row % CELLS_AT_A_TIME === 0) yield;
    }
    return cells;
  }
}
