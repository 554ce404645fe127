// Finding the words in a piece of text, and looking them up. A scan changes no dictionary, so any number run at once.
//
// It writes an entry for each word and each end of a sentence. Whatever it cannot settle, it defers: the entry then
// says where in the text that was.
import { BatchField, ByteKind, CONTROL_BYTES, LONGEST_KNOWN_RUN, PieceField } from "../abi/text";
import { copyBytes } from "../copy/run";
import { Dictionary } from "./dictionary";
import { Fields } from "./fields";

/** An entry from zero up is a word's id, and one below this is deferred. */
export const SENTENCE_END: i32 = -1;

/** The entry for a new word, a new token or a document's start; or, with `isRun`, for a run that the host must split. */
// @inline
function deferred(offset: u32, isRun: bool): i32 {
  return -2 - i32(offset * 2 + u32(isRun));
}

// @inline
export function offsetOf(entry: i32): u32 {
  return u32(-2 - entry) >> 1;
}

// @inline
export function isNewRun(entry: i32): bool {
  return ((-2 - entry) & 1) === 1;
}

/** Which of 16 bytes are in a set of ASCII: byte `i` of the set has bit `j` for the character `16 * j + i`. */
// @inline
function membersAt(at: usize, set: v128): u32 {
  const bytes = v128.load(at);
  const bits = i8x16.swizzle(i8x16(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0), i8x16.shr_u(bytes, 4));
  const held = v128.and(i8x16.swizzle(set, v128.and(bytes, i8x16.splat(15))), bits);
  return i8x16.bitmask(i8x16.eq(held, i8x16.splat(0))) ^ 0xffff;
}

/** A tokenizer, as far as ASCII goes, and the dictionaries of a corpus. */
@unmanaged
export class Scanner {
  letters: v128;
  breaks: v128;
  /** A `ByteKind` for each byte. */
  alphabet: usize;
  words: Dictionary;
  /** A run's value is the number of its words, and then the id of its one word or the address of their ids. */
  runs: Dictionary;
  caseBit: u8;

  setAlphabet(alphabet: usize): void {
    const record = changetype<usize>(this);
    this.alphabet = alphabet;
    this.letters = i32x4.splat(0);
    this.breaks = i32x4.splat(0);
    for (let byte: u32 = 0; byte < 128; byte++) {
      const kind = i32(load<u8>(alphabet + byte));
      if (kind !== ByteKind.Letter && kind < ByteKind.Space) continue;
      const set = kind === ByteKind.Letter ? offsetof<Scanner>("letters") : offsetof<Scanner>("breaks");
      const column = record + set + (byte & 15);
      store<u8>(column, u32(load<u8>(column)) | (1 << (byte >> 4)));
    }
  }

  @inline kindAt(at: usize): i32 {
    return load<u8>(this.alphabet + load<u8>(at));
  }

  /** The end of the word that starts with a letter at `at`. */
  @inline endOfWord(at: usize): usize {
    while (true) {
      const length = ctz(~membersAt(at, this.letters));
      at += length;
      if (length === 16) continue;
      if (this.kindAt(at) !== ByteKind.Joiner || this.kindAt(at + 1) !== ByteKind.Letter) return at;
      at++;
    }
  }

  @inline endOfRun(at: usize): usize {
    while (!membersAt(at, this.breaks)) at += 16;
    return at + ctz(membersAt(at, this.breaks));
  }

  /** Writes a piece's entries, which are no more than its bytes, at the place in the batch's that its text has. */
  scan(batch: Fields, piece: Fields): void {
    const words = this.words;
    const caseBit = this.caseBit;
    const text: usize = batch.get(BatchField.Text);
    const end = text + piece.get(PieceField.End);
    const entries: usize = batch.get(BatchField.Entries) + piece.get(PieceField.Start) * 4;
    let at = text + piece.get(PieceField.Start);
    let to = entries;
    let run = at;
    let runEntries = to;
    while (at < end) {
      const kind = this.kindAt(at);
      if (kind === ByteKind.Letter) {
        const length = u32(this.endOfWord(at) - at);
        const id = words.find(at, length, caseBit);
        store<i32>(to, id >= 0 ? id : deferWord(piece, at - text, length));
        to += 4;
        at += length;
        if (this.kindAt(at) !== ByteKind.Space) continue;
        at++;
      } else if (kind === ByteKind.Foreign) {
        // Normalising may change any of the run, so the words that were found in it so far do not count.
        at = this.endOfRun(at);
        to = this.writeRun(batch, piece, run, at - run, runEntries);
      } else if (kind === ByteKind.SentenceEnd) {
        store<i32>(to, SENTENCE_END);
        to += 4;
        at++;
      } else if (kind === ByteKind.Token) {
        const length = load<u32>(at, 1);
        const id = words.find(at + CONTROL_BYTES, length, 0);
        store<i32>(to, id >= 0 ? id : deferWord(piece, at - text, length));
        to += 4;
        at += CONTROL_BYTES + length;
      } else if (kind === ByteKind.Document) {
        store<i32>(to, deferred(at - text, false));
        to += 4;
        at += CONTROL_BYTES;
      } else {
        at++;
        if (kind !== ByteKind.Space) continue;
      }
      run = at;
      runEntries = to;
    }
    piece.set(PieceField.Entries, (to - entries) / 4);
  }

  /** Writes the ids of a known run, or else defers it and lists it for the host. Returns the end of the entries. */
  private writeRun(batch: Fields, piece: Fields, run: usize, length: u32, to: usize): usize {
    const runs = this.runs;
    const index = length <= u32(LONGEST_KNOWN_RUN) ? runs.find(run, length, this.caseBit) : -1;
    if (index >= 0) {
      const count = load<u32>(runs.valueAt(index));
      const held = load<u32>(runs.valueAt(index), 4);
      if (count === 1) store<u32>(to, held);
      else copyBytes(to, held, count * 4);
      return to + count * 4;
    }
    const listed = batch.get(BatchField.NewRuns) + piece.get(PieceField.Start) + piece.get(PieceField.NewRunBytes);
    copyBytes(listed, run, length);
    store<u8>(listed + length, 0x0a);
    piece.add(PieceField.NewRuns, 1);
    piece.add(PieceField.NewRunBytes, length + 1);
    store<i32>(to, deferred(run - batch.get(BatchField.Text), true));
    return to + 4;
  }

  /** Remembers the ids of a run's words, in room that has been reserved, if a scan could use them. */
  remember(run: usize, ids: usize, count: u32): void {
    const runs = this.runs;
    const length = u32(this.endOfRun(run) - run);
    if (length > u32(LONGEST_KNOWN_RUN) || count > length || runs.find(run, length, this.caseBit) >= 0) return;
    let held = load<u32>(ids);
    if (count !== 1) {
      held = runs.take(count * 4);
      copyBytes(held, ids, count * 4);
    }
    runs.add(run, length, this.caseBit, (u64(held) << 32) | count);
  }
}

function deferWord(piece: Fields, offset: u32, length: u32): i32 {
  piece.add(PieceField.NewWords, 1);
  piece.add(PieceField.NewWordBytes, length);
  return deferred(offset, false);
}
