// A reader's place in a run of bytes, and the errors that name it.
import { type ErrorCode, NdError } from "../errors.js";
import { type Reading, wait } from "./reading.js";

/** Where bytes should go. It is a function because a view of unshared linear memory may not outlast a wait. */
export type Room = () => Uint8Array;

/** Bytes on demand. */
export interface Supply {
  /** How many there are, if that is known and not merely claimed. */
  readonly size?: number;
  /** If not, `read` must be asked for every byte in turn. */
  readonly isSeekable: boolean;
  /** Puts at least one byte at the start of the room, or none at the end, and returns how many. */
  read(position: number, room: Room): Reading<number>;
}

const FIRST_BUFFER_BYTES = 1 << 12;
const MAX_FETCH_BYTES = 1 << 22;
const SKIP_BYTES = 1 << 20;

export class Cursor {
  /** What the bytes are taken for, as in "not a valid .npy file". */
  format = "file";
  private buffer = new Uint8Array(0);
  /** The part of `buffer` that has been fetched and not yet used. */
  private ahead = this.buffer;

  /** `subject` starts every message, as in `load: "weights.npy"`. */
  constructor(
    readonly subject: string,
    readonly supply: Supply,
    public position = 0,
  ) {}

  /** The bytes that come next: at least `count` unless they end first. They last until the cursor is next used. */
  *peek(count: number): Reading<Uint8Array> {
    if (this.ahead.length >= count) return this.ahead;
    let filled = this.ahead.length;
    this.buffer.set(this.ahead);
    for (let fetched = 1; filled < count && fetched > 0; filled += fetched) {
      // The count may come from a false header, so the buffer grows only as bytes arrive.
      if (filled === this.buffer.length) {
        const larger = new Uint8Array(Math.max(filled * 2, this.firstBufferBytes));
        larger.set(this.buffer);
        this.buffer = larger;
      }
      yield;
      const room = (): Uint8Array => this.buffer.subarray(filled, filled + MAX_FETCH_BYTES);
      fetched = yield* this.supply.read(this.position + filled, room);
    }
    this.ahead = this.buffer.subarray(0, filled);
    return this.ahead;
  }

  /** Moves past bytes that `peek` has shown. */
  advance(count: number): void {
    this.ahead = this.ahead.subarray(count);
    this.position += count;
  }

  /** Exactly `count` bytes, which last as those of `peek` do. */
  *take(count: number, what: string): Reading<Uint8Array> {
    this.checkHolds(count, what);
    const bytes = yield* this.peek(count);
    if (bytes.length < count) throw this.truncated(count, what, bytes.length);
    this.advance(count);
    return bytes.subarray(0, count);
  }

  /** As `Supply.read`, so that large data go to their place without passing through the buffer. */
  *read(room: Room): Reading<number> {
    yield;
    let count = Math.min(this.ahead.length, room().length);
    if (count > 0) room().set(this.ahead.subarray(0, count));
    else count = yield* this.supply.read(this.position, room);
    this.advance(count);
    return count;
  }

  *skipTo(end: number, what: string): Reading<void> {
    const start = this.position;
    this.checkHolds(end - start, what);
    if (this.supply.isSeekable) this.advance(end - start);
    while (this.position < end) {
      const { length } = yield* this.peek(Math.min(end - this.position, SKIP_BYTES));
      if (length === 0) throw this.truncated(end - start, what, this.position - start, start);
      this.advance(Math.min(length, end - this.position));
    }
  }

  *isAtEnd(): Reading<boolean> {
    return (yield* this.peek(1)).length === 0;
  }

  *checkAtEnd(): Reading<void> {
    if (!(yield* this.isAtEnd())) throw this.damaged("expected the end, but more bytes follow");
  }

  /** Refuses early what is already known not to be there. */
  checkHolds(count: number, what: string): void {
    const left = (this.supply.size ?? Number.POSITIVE_INFINITY) - this.position;
    if (count > left) throw this.truncated(count, what, Math.max(left, 0));
  }

  truncated(count: number, what: string, found: number, position: number = this.position): NdError {
    return this.damaged(`expected ${count} bytes for ${what}, but it ends after ${found}`, position);
  }

  /** `place` is a byte's position, or words such as "line 3". */
  damaged(fault: string, place: number | string = this.position): NdError {
    const where = typeof place === "number" ? `byte ${place}` : place;
    return this.refused("format", `is not a valid ${this.format}: at ${where}, ${fault}`);
  }

  refused(code: ErrorCode, predicate: string): NdError {
    return new NdError(code, `${this.subject} ${predicate}`);
  }

  /** A zip may have a million small members. The byte to spare is room in which to see the end. */
  private get firstBufferBytes(): number {
    return Math.min(FIRST_BUFFER_BYTES, (this.supply.size ?? FIRST_BUFFER_BYTES) + 1);
  }
}

/** A supply that copies from pieces as they come. `next` gives undefined at the end. */
export function supplyOfPieces(next: () => Reading<Uint8Array | undefined>): Supply {
  let piece: Uint8Array | undefined = new Uint8Array(0);
  return {
    isSeekable: false,
    *read(_, room) {
      while (piece?.length === 0) piece = yield* next();
      if (piece === undefined) return 0;
      const count = Math.min(piece.length, room().length);
      room().set(piece.subarray(0, count));
      piece = piece.subarray(count);
      return count;
    },
  };
}

/** The caller closes the iterator. */
export function supplyOfStream(chunks: AsyncIterator<Uint8Array>): Supply {
  return supplyOfPieces(() => wait(chunks.next().then((next) => next.value)));
}
