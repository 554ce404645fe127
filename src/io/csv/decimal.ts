// One decimal mark for a whole file, from what its columns of numbers have shown.
import { show } from "../../errors.js";
import type { Cursor } from "../cursor.js";
import type { DecimalMark } from "./cells.js";
import type { CellAt, Decimal, NumberColumn } from "./numbers.js";
import { ambiguity } from "./options.js";

/** What to read with until the file has been seen. Spreadsheets use semicolons where the comma is taken. */
export function firstGuess(given: DecimalMark | undefined, delimiter: string): Decimal {
  return { mark: given ?? (delimiter === ";" ? "," : "."), isCertain: given !== undefined };
}

function at({ cell, line }: CellAt): string {
  return `${show(cell)} at line ${line}`;
}

export function settleMark(cursor: Cursor, columns: readonly NumberColumn[], delimiter: string): DecimalMark {
  const refuse = (reason: string): never => {
    throw ambiguity(cursor, reason, 'decimal to "." or ","');
  };
  const [points, commas, ambiguous] = ([".", ",", "either"] as const).map((kind) =>
    columns.flatMap(({ examples }) => examples[kind] ?? []),
  );
  if (points.length > 0 && commas.length > 0) {
    refuse(`${at(points[0])} has a decimal point, and ${at(commas[0])} a decimal comma`);
  }
  if (points.length > 0) return ".";
  const hasPoint = ({ cell }: CellAt): boolean => cell.includes(".");
  // Between commas, "1,5" may as well be a list, and is too little to make thousands of "1.234".
  const unsettled =
    commas.length > 0
      ? ambiguous.find((one) => delimiter === "," && hasPoint(one))
      : ambiguous.find((one) => delimiter === ";" || !hasPoint(one));
  if (unsettled) refuse(`${at(unsettled)} may have a fraction or be in thousands`);
  return commas.length > 0 ? "," : ".";
}
