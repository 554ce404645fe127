// The subscripts of `einsum`. A letter's label is its character code; an ellipsis's axes count up to -1.
import { NdError, show } from "../../errors.js";
import { showShape } from "../../layout/layout.js";

export interface Subscripts {
  /** A label for each axis of each operand. */
  readonly inputs: readonly (readonly number[])[];
  readonly output: readonly number[];
}

const TERM = /^([A-Za-z]*)(?:(\.\.\.)([A-Za-z]*))?$/;

export function showLabel(label: number): string {
  return label < 0 ? `axis ${label} of "..."` : show(String.fromCharCode(label));
}

/** `room` gives the number of axes that an ellipsis stands for, from the number of letters. */
function labelsOf(term: string, room: (letters: number) => number): number[] {
  const [matched, before, ellipsis, after = ""] = TERM.exec(term) ?? [];
  if (matched === undefined) {
    throw new NdError("argument", `einsum: a term is letters with at most one "...", got ${show(term)}`);
  }
  const codes = (letters: string): number[] => Array.from(letters, (letter) => letter.charCodeAt(0));
  const length = ellipsis ? room(before.length + after.length) : 0;
  return [...codes(before), ...Array.from({ length }, (_, axis) => axis - length), ...codes(after)];
}

function checkOutput(term: string, used: readonly number[]): number[] {
  const broadcast = -Math.min(0, ...used);
  const output = labelsOf(term, () => broadcast);
  for (const [axis, label] of output.entries()) {
    const fault = used.includes(label) ? output.indexOf(label) < axis && "is repeated" : "is in no operand";
    if (fault) throw new NdError("argument", `einsum: the output's ${showLabel(label)} ${fault}`);
  }
  if (broadcast > 0 && !output.includes(-1)) {
    throw new NdError("argument", `einsum: the output ${show(term)} needs a "..." for the operands' other axes`);
  }
  return output;
}

export function parseSubscripts(subscripts: unknown, shapes: readonly (readonly number[])[]): Subscripts {
  const sides = typeof subscripts === "string" ? subscripts.replaceAll(" ", "").split("->") : [];
  if (sides.length === 0 || sides.length > 2) {
    throw new NdError("argument", `einsum: expected subscripts such as "ij,jk->ik", got ${show(subscripts)}`);
  }
  const terms = sides[0].split(",");
  if (terms.length !== shapes.length) {
    throw new NdError("argument", `einsum: ${show(subscripts)} takes ${terms.length} operands, got ${shapes.length}`);
  }
  const inputs = terms.map((term, operand) => {
    const shape = shapes[operand];
    const labels = labelsOf(term, (letters) => shape.length - letters);
    if (labels.length === shape.length) return labels;
    throw new NdError("shape", `einsum: ${show(term)} does not fit operand ${operand}, of shape ${showShape(shape)}`);
  });
  const used = inputs.flat();
  if (sides.length === 2) return { inputs, output: checkOutput(sides[1], used) };
  const implied = used.filter((label) => label < 0 || used.indexOf(label) === used.lastIndexOf(label));
  return { inputs, output: [...new Set(implied)].sort((one, other) => one - other) };
}
