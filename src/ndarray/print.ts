// Arrays as text for people, in the manner of NumPy.
import { type Complex, isComplex, partTypeOf, type Scalar, type TypeInfo } from "../dtype.js";
import { showShape, sizeOf } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { readElement } from "./elements.js";

const OPENING = "array(";
const GAP = "...";
const MOST_ELEMENTS = 1000;
const LINE_WIDTH = 80;
/** Significant digits, by the bytes in a float. */
const DIGITS: Record<number, number> = { 2: 4, 4: 7, 8: 8 };

type Cells = string | Cells[];

function printElement(value: Scalar | Complex, type: TypeInfo): string {
  if (isComplex(value)) {
    const [re, im] = [value.re, value.im].map((part) => printElement(part, partTypeOf(type)));
    return `${re}${im.startsWith("-") ? "" : "+"}${im}j`;
  }
  if (Object.is(value, -0)) return "-0";
  if (type.kind !== "float" || Number.isSafeInteger(value)) return String(value);
  return String(Number((value as number).toPrecision(DIGITS[type.bytes])));
}

/** How many indices to show at each end of an axis, or undefined if even one would be too many. */
function edgeFor(shape: readonly number[]): number | undefined {
  return [Infinity, 3, 2, 1].find((edge) => sizeOf(shape.map((extent) => Math.min(extent, 2 * edge))) <= MOST_ELEMENTS);
}

function readCells({ address, type, layout }: Region, edge: number): Cells {
  const read = (axis: number, at: number): Cells => {
    if (axis === layout.shape.length) return printElement(readElement(type, at), type);
    const extent = layout.shape[axis];
    const span = (first: number, length: number): Cells[] =>
      Array.from({ length }, (_, index) => read(axis + 1, at + (first + index) * layout.strides[axis] * type.bytes));
    return extent > 2 * edge ? [...span(0, edge), GAP, ...span(extent - edge, edge)] : span(0, extent);
  };
  return read(0, address);
}

function widthOf(cells: Cells): number {
  if (typeof cells !== "string") return Math.max(...cells.map(widthOf));
  return cells === GAP ? 0 : cells.length;
}

/** `indent` is the column at which the text starts, and `rank` how deeply it nests. */
function layOut(cells: Cells, rank: number, indent: number, width: number): string {
  if (typeof cells === "string") return cells === GAP ? GAP : cells.padStart(width);
  const margin = " ".repeat(indent + 1);
  const perLine = rank > 1 ? 1 : Math.max(1, Math.floor((LINE_WIDTH - margin.length) / (width + 2)));
  const lineBreak = `,${rank > 2 ? "\n\n" : "\n"}${margin}`;
  const items = cells.map((item, index) => {
    const separator = index % perLine === 0 ? lineBreak : ", ";
    return (index > 0 ? separator : "") + layOut(item, rank - 1, indent + 1, width);
  });
  return `[${items.join("")}]`;
}

function printElements(region: Region): string {
  const { shape, size } = region.layout;
  if (size === 0) return "[]";
  const edge = edgeFor(shape);
  if (edge === undefined) return `[${GAP}]`;
  const cells = readCells(region, edge);
  return layOut(cells, shape.length, OPENING.length, widthOf(cells));
}

/** Reads only the elements that it shows, and none if `isGone`. */
export function printRegion(region: Region, isGone: boolean): string {
  const elements = isGone ? "<disposed>" : printElements(region);
  return `${OPENING}${elements}, shape=${showShape(region.layout.shape)}, dtype=${region.type.name})`;
}
