// A column that is read as text.
import { isBlank } from "./cells.js";
import { unescapeCell } from "./escaping.js";
import type { Block } from "./records.js";

export class TextColumn {
  readonly cells: string[] = [];
  characters = 0;
  isAllBlank = true;

  add({ rows }: Block, index: number): void {
    // The parser's cells are slices, each of which would keep its whole block of the file alive.
    for (const cell of structuredClone(rows.map((row) => row[index] ?? ""))) {
      this.cells.push(unescapeCell(cell));
      this.characters += cell.length;
      this.isAllBlank &&= isBlank(cell);
    }
  }
}
