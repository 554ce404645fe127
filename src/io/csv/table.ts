import { checkNoMore } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { NDArray } from "../../ndarray/ndarray.js";

/** A file's columns by name, in the file's order. Disposing it disposes its arrays. */
export class Table extends Map<string, NDArray | string[]> {
  /** The column of this name, which must be one of numbers. It is the table's own array, not a copy. */
  numbers(name: string, ...extra: []): NDArray {
    checkNoMore("numbers", extra);
    const column = this.column("numbers", name);
    if (column instanceof NDArray) return column;
    const advice = "give loadCsv a dtype for it by name, to read it as numbers or be told the line that prevents that";
    throw new NdError("dtype", `numbers: the column ${show(name)} holds text; ${advice}`);
  }

  /** The column of this name, which must be one of text. */
  strings(name: string, ...extra: []): string[] {
    checkNoMore("strings", extra);
    const column = this.column("strings", name);
    if (!(column instanceof NDArray)) return column;
    const advice = 'give loadCsv the dtype "string" for it';
    throw new NdError("dtype", `strings: the column ${show(name)} holds numbers; ${advice}`);
  }

  /** Disposes every array in it. */
  dispose(...extra: []): void {
    checkNoMore("dispose", extra);
    for (const column of this.values()) if (column instanceof NDArray) column.dispose();
  }

  /** `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  private column(caller: string, name: string): NDArray | string[] {
    const column = this.get(name);
    if (column) return column;
    throw new NdError("argument", `${caller}: no column is ${show(name)}; they are ${show([...this.keys()])}`);
  }
}
