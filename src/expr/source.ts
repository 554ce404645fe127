// The text of a template, and errors that point into it.
import { type ErrorCode, NdError } from "../errors.js";

/** How a value that was put in is shown. The text of the JavaScript that gave it is not known. */
const HOLE = "$" + "{…}";

export class Source {
  readonly text: string;
  /** For the place of each value in `text`, its index and where it ends. */
  readonly holes = new Map<number, { index: number; end: number }>();

  constructor(pieces: readonly string[]) {
    let at = 0;
    for (const [index, piece] of pieces.slice(0, -1).entries()) {
      at += piece.length;
      this.holes.set(at, { index, end: at + HOLE.length });
      at += HOLE.length;
    }
    this.text = pieces.join(HOLE);
  }

  /** An error that shows the line of the place `at`, with a mark under it. */
  errorAt(at: number, code: ErrorCode, message: string, cause?: unknown): NdError {
    const before = this.text.slice(0, at).split("\n");
    const lead = before.at(-1) as string;
    const line = lead + this.text.slice(at).split("\n", 1)[0];
    const place = `${this.text.includes("\n") ? `line ${before.length}, ` : ""}column ${lead.length + 1}`;
    const pointer = `${lead.replace(/[^\t]/g, " ")}^`;
    return new NdError(code, `expr: ${message}, at ${place}\n  ${line}\n  ${pointer}`, { cause });
  }
}
