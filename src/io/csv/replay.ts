// A second reading of a file: by seeking, or else from a copy of what has streamed past.
import { show, showBytes } from "../../errors.js";
import { Cursor, type Supply, supplyOfPieces } from "../cursor.js";
import { MAX_HELD_BYTES } from "../limits.js";

export class Replay {
  /** Undefined once there are too many to hold, which matters only if they are then needed. */
  private pieces: Uint8Array[] | undefined = [];

  constructor(private readonly cursor: Cursor) {}

  /** To be shown each piece before the cursor passes it. */
  keep(piece: Uint8Array): void {
    if (this.cursor.supply.isSeekable) return;
    if (this.cursor.position + piece.length > MAX_HELD_BYTES) this.pieces = undefined;
    this.pieces?.push(piece.slice());
  }

  /** A cursor at the start. `column` is what it is needed for. */
  rewind(column: string): Cursor {
    const { subject, supply, format } = this.cursor;
    const cursor = new Cursor(subject, supply.isSeekable ? supply : this.kept(column));
    cursor.format = format;
    return cursor;
  }

  private kept(column: string): Supply {
    const pieces = this.pieces?.reverse();
    if (!pieces) {
      const reason = `is a stream of over ${showBytes(MAX_HELD_BYTES)}, whose column ${show(column)} must be read twice`;
      throw this.cursor.refused(
        "limit",
        `${reason}; give that column's dtype and the option decimal, or load a plain file`,
      );
    }
    return supplyOfPieces(function* () {
      yield;
      return pieces.pop();
    });
  }
}
