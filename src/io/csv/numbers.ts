// A column that is read as numbers, and what its cells tell about how they should have been read.
import { fitsType, TYPES, type TypeInfo } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { engine } from "../../runtime/runtime.js";
import type { Reading } from "../reading.js";
import {
  type DecimalMark,
  hasLeadingZero,
  isBlank,
  isIntegerLiteral,
  isMissing,
  normalizeNumber,
  withLeadingMinus,
} from "./cells.js";
import { plainValue } from "./plain-value.js";
import type { Block } from "./records.js";

/** A cell that a message may have to point at. */
export interface CellAt {
  cell: string;
  line: number;
}

/** What is known of the decimal mark. */
export interface Decimal {
  /** The mark with which to read a cell such as "1,234", which is a number with either. */
  mark: DecimalMark;
  /** Whether the other mark is ruled out. */
  isCertain: boolean;
}

const MAX_PIECE_ELEMENTS = 1 << 15;
/** More than any float64 has, so that a hostile cell is never made a bigint. */
const MAX_DIGITS = 400;
const TOTAL_TOLERANCE = 1e-3;
const ZERO_FRACTION = /\.0*$/;
const BOOLEAN = /^\s*(?:(true)|false)\s*$/i;

export class NumberColumn {
  /** The first cell that is a number only with a point, only with a comma, and with either but not the same one. */
  readonly examples: { [mark in DecimalMark | "either"]?: CellAt } = {};
  /** The first cell that is no number. Nothing is read after it. */
  text?: CellAt;
  /** The first cell that `type` cannot hold. */
  misfit?: CellAt;
  isAllBlank = true;
  length = 0;
  /** The mark that this column has shown, or that was given. */
  private mark?: DecimalMark;
  /** The least and greatest of the integers past 2^53. */
  private large?: { min: bigint; max: bigint; areExact: boolean };
  private hasLargeFloat = false;
  /** Whether one of those integers has no ".0". With it, one that float64 holds may be meant as a float. */
  private hasBareInteger = false;
  /** Outside linear memory, so that the array is allocated once, at its final size. */
  private pieces: Float64Array<ArrayBuffer>[] = [];
  private piece = new Float64Array(0);
  private filled = 0;
  /** `piece` as 64-bit integers, if `type` is one. */
  private wide?: BigInt64Array;

  /** With a `type`, the cells must be of it, "007" is 7, and "(7)" is -7. */
  constructor(
    readonly decimal: Decimal,
    readonly type?: TypeInfo,
  ) {
    if (decimal.isCertain) this.mark = decimal.mark;
  }

  add({ rows, lines }: Block, index: number): void {
    const isInteger = this.type !== undefined && this.type.kind !== "float";
    for (let row = 0; row < rows.length && !this.text; row++) {
      const cell = rows[row][index] ?? "";
      if (this.filled === this.piece.length) this.grow(rows.length - row);
      let value = this.mark === "." ? plainValue(cell) : this.valueWithoutPoint(cell);
      if (Number.isNaN(value)) value = this.examine(cell, lines[row]);
      else this.isAllBlank = false;
      if (isInteger) this.putInteger(value, cell, lines[row]);
      else this.piece[this.filled] = value;
      this.filled++;
    }
    this.length += rows.length;
    if (this.text) this.pieces = [];
  }

  /** What holds every value exactly, if float64 does not. */
  *exactType(): Reading<TypeInfo | "string" | undefined> {
    if (!this.large) return undefined;
    const { min, max, areExact } = this.large;
    if (areExact && !this.hasBareInteger) return undefined;
    let [areIntegers, hasNegative] = [!this.hasLargeFloat, false];
    for (const piece of this.pieces) {
      areIntegers &&= piece.every(Number.isInteger);
      hasNegative ||= piece.some((value) => value < 0);
      yield;
    }
    const type = [TYPES.int64, ...(hasNegative ? [] : [TYPES.uint64])].find(
      (one) => fitsType(min, one) && fitsType(max, one),
    );
    if (areIntegers && type) return type;
    return areExact ? undefined : "string";
  }

  /** Whether the last value is the sum of two or more above it, as nearly as rounded cells allow. */
  endsWithSum(): boolean {
    if (this.text || this.wide || this.length < 3) return false;
    const last = this.piece[this.filled - 1];
    let sum = -last;
    for (const piece of this.pieces) for (const value of piece) sum += value || 0;
    return Math.abs(sum - last) < TOTAL_TOLERANCE * Math.abs(last);
  }

  /** Gives up its values. `type` is its own, or any float. */
  *toArray(type: TypeInfo): Reading<NDArray> {
    // No typed array rounds to float16.
    const stored = type === TYPES.float16 ? TYPES.float64 : type;
    const array = NDArray.allocate(stored, packedLayout([this.length]));
    try {
      let start = 0;
      for (const piece of this.pieces.splice(0)) {
        const count = Math.min(piece.length, this.length - start);
        const target = engine().elements(this.wide ? TYPES.int64 : stored, array.address + start * stored.bytes, count);
        (target as Float64Array).set(
          (this.wide ? new BigInt64Array(piece.buffer) : piece).subarray(0, count) as Float64Array,
        );
        if (piece.buffer.resizable) piece.buffer.resize(0);
        start += count;
        yield;
      }
    } catch (error) {
      array.dispose();
      throw error;
    }
    if (stored === type) return array;
    using asStored = array;
    return asStored.copyAs(type, "c");
  }

  private grow(needed: number): void {
    const length = Math.min(Math.max(this.length >> 2, needed, 8), MAX_PIECE_ELEMENTS);
    // A resizable buffer can be given back the moment that it is copied. It takes whole pages, so only large ones are.
    const options = length === MAX_PIECE_ELEMENTS ? { maxByteLength: length * 8 } : undefined;
    this.piece = new Float64Array(new ArrayBuffer(length * 8, options), 0, length);
    this.pieces.push(this.piece);
    this.filled = 0;
    if (this.type?.bytes === 8 && this.type.kind !== "float") this.wide = new BigInt64Array(this.piece.buffer);
  }

  private valueWithoutPoint(cell: string): number {
    if (cell.includes(".")) return Number.NaN;
    return plainValue(this.mark === "," ? cell.replace(",", ".") : cell);
  }

  /** The cell as a JavaScript literal, by the mark that it or its column shows. */
  private literalOf(cell: string, line: number): string | undefined {
    const signed = this.type ? withLeadingMinus(cell) : cell;
    if (this.decimal.isCertain) return normalizeNumber(signed, this.decimal.mark);
    const [withPoint, withComma] = [normalizeNumber(signed, "."), normalizeNumber(signed, ",")];
    if (withPoint === withComma) return withPoint;
    if (withPoint !== undefined && withComma !== undefined) {
      this.examples.either ??= { cell, line };
      return (this.mark ?? this.decimal.mark) === "." ? withPoint : withComma;
    }
    // "10.100.200.201" is an address, unless the file has a reason to group digits with points.
    if (withPoint === undefined && !cell.includes(",") && this.decimal.mark === ".") return undefined;
    const mark = withPoint === undefined ? "," : ".";
    this.examples[mark] ??= { cell, line };
    this.mark ??= mark;
    return withPoint ?? withComma;
  }

  private examine(cell: string, line: number): number {
    this.isAllBlank &&= isBlank(cell);
    if (isMissing(cell)) return Number.NaN;
    const truth = this.type === TYPES.bool && BOOLEAN.exec(cell);
    if (truth) return truth[1] ? 1 : 0;
    const literal = !this.type && hasLeadingZero(cell) ? undefined : this.literalOf(cell, line);
    const value = Number(literal);
    if (literal === undefined) {
      this.text = { cell, line };
    } else if (Math.abs(value) > Number.MAX_SAFE_INTEGER && !this.type) {
      const digits = literal.replace(ZERO_FRACTION, "");
      this.hasBareInteger ||= isIntegerLiteral(literal);
      if (!isIntegerLiteral(digits)) this.hasLargeFloat = true;
      else if (Number.isFinite(value)) this.noteLarge(BigInt(digits), value);
      else this.text = { cell, line };
    }
    return value;
  }

  private noteLarge(integer: bigint, value: number): void {
    this.large ??= { min: integer, max: integer, areExact: true };
    const { large } = this;
    if (integer < large.min) large.min = integer;
    if (integer > large.max) large.max = integer;
    // JavaScript prints a large float with zeros for its last digits.
    large.areExact &&= BigInt(value) === integer || String(value) === String(integer);
  }

  private putInteger(value: number, cell: string, line: number): void {
    const type = this.type as TypeInfo;
    const integer =
      Number.isInteger(value) && !Number.isSafeInteger(value) ? this.largeInteger(value, cell, line) : value;
    const fits = type === TYPES.bool ? value === 0 || value === 1 : Number.isInteger(value) && fitsType(integer, type);
    if (!fits) this.misfit ??= { cell, line };
    else if (this.wide) this.wide[this.filled] = BigInt(integer);
    else this.piece[this.filled] = value;
  }

  private largeInteger(value: number, cell: string, line: number): bigint {
    const digits = (this.literalOf(cell, line) as string).replace(ZERO_FRACTION, "");
    return BigInt(digits.length < MAX_DIGITS && isIntegerLiteral(digits) ? digits : value);
  }
}
