// Which row each key of an index has. The row of a key that has gone is used again.
import { RowMap } from "./keys.js";

export class KeyRows {
  /** The key of each row that is in the index. A row that is free, or only claimed, has none. */
  readonly list: (string | undefined)[] = [];
  size = 0;
  private readonly rows = new RowMap();
  private free: number[] = [];

  /** The row of a key that is in the index. */
  get(key: string): number | undefined {
    const row = this.rows.get(key);
    return row !== undefined && this.has(row) ? row : undefined;
  }

  has(row: number): boolean {
    return this.list[row] !== undefined;
  }

  /** The key's row. A new key gets one to itself, but is not in the index until `enter`. */
  claim(key: string): number {
    const known = this.rows.get(key);
    if (known !== undefined) return known;
    const row = this.free.pop() ?? this.list.push(undefined) - 1;
    this.rows.add(key, row);
    return row;
  }

  enter(key: string, row: number): void {
    if (!this.has(row)) this.size++;
    this.list[row] = key;
  }

  /** Puts a new key in the index. False if it is there already. */
  add(key: string): boolean {
    const row = this.claim(key);
    if (this.has(row)) return false;
    this.enter(key, row);
    return true;
  }

  remove(key: string, row: number): void {
    this.size--;
    this.list[row] = undefined;
    this.withdraw(key);
  }

  /** Frees the row that a key has claimed, unless it is in the index. Gives whether there was one. */
  withdraw(key: string): boolean {
    const row = this.rows.get(key);
    if (row === undefined || this.has(row)) return false;
    this.rows.delete(key);
    this.free.push(row);
    return true;
  }

  /** Forgets the free rows at the end. No row may be claimed. */
  trim(): void {
    const end = this.list.findLastIndex((key) => key !== undefined) + 1;
    this.list.length = end;
    this.free = this.free.filter((row) => row < end);
  }

  /** The rows that are in the index, in order. */
  liveRows(): Int32Array {
    const rows = new Int32Array(this.size);
    for (let row = 0, count = 0; count < rows.length; row++) if (this.has(row)) rows[count++] = row;
    return rows;
  }
}
