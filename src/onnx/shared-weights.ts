// Weights in a stash, where every thread that loads the same model finds them. Each lies under a hash of its bytes.
import { TYPES } from "../dtype.js";
import type { Resumable } from "../graph/node.js";
import { finish, type Reading, wait } from "../io/reading.js";
import { packedLayout, sameNumbers } from "../layout/layout.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import type { Stash } from "../stash/stash.js";
import { memoryOf, type Span, spanOfRegion } from "./span.js";

/** A smaller constant would take more memory as an entry than it saves. */
const SMALLEST_SHARED = 256;
const PIECE_BYTES = 1 << 18;

const TURN_KEY = "onnx:loading";
/** The turn of a thread that has died ends after this long. */
const TURN_MS = 5000;
const POLL_MS = 10;
const NO_ELEMENTS: Typed = { type: TYPES.uint8, layout: packedLayout([0]) };

/** The bytes a piece at a time, in one buffer, and padded with zeros to whole words. */
function* wordsOf(span: Span): Iterable<Int32Array> {
  const words = new Int32Array(Math.ceil(Math.min(PIECE_BYTES, span.length) / 4));
  for (let offset = 0; offset < span.length; offset += PIECE_BYTES) {
    const length = Math.min(PIECE_BYTES, span.length - offset);
    const piece = words.subarray(0, Math.ceil(length / 4));
    piece[piece.length - 1] = 0;
    span.read(new Uint8Array(words.buffer, 0, length), offset);
    yield piece;
  }
}

/** A collision only costs a private copy, since the bytes are compared. */
function hashOf(span: Span): number {
  let hash = 0;
  for (const words of wordsOf(span)) {
    for (let at = 0; at < words.length; at++) hash = Math.imul((hash ^ (hash >>> 15)) + words[at], 0x9e3779b1);
  }
  return hash >>> 0;
}

function holds(entry: NDArray, { type, layout }: Typed, span: Span): boolean {
  if (entry.type !== type || entry.order !== "c" || !sameNumbers(entry.layout.shape, layout.shape)) return false;
  const stored = wordsOf(spanOfRegion(entry))[Symbol.iterator]();
  for (const words of wordsOf(span)) {
    const others: Int32Array = stored.next().value;
    for (let at = 0; at < words.length; at++) if (words[at] !== others[at]) return false;
  }
  return true;
}

export class SharedWeights {
  constructor(private readonly stash: Stash) {}

  /** A view of the entry that has these bytes, packed in C order; it is made if there is none. Undefined if not shared. */
  entryFor(typed: Typed, span: Span): NDArray | undefined {
    if (span.length < SMALLEST_SHARED) return undefined;
    const { stash } = this;
    const key = `onnx:${typed.type.name}[${typed.layout.shape}]:${hashOf(span).toString(16)}`;
    const isNew = stash.putIfAbsent("loadOnnx", key, typed, (region) => span.read(memoryOf(region), 0));
    const entry = stash.peek(key);
    if (entry === undefined || isNew || holds(entry, typed, span)) return entry;
    entry.dispose();
    return undefined;
  }

  entryLike(array: NDArray): NDArray | undefined {
    return array.layout.isPackedIn("c") ? this.entryFor(array, spanOfRegion(array)) : undefined;
  }

  /** Loads take turns, or each would hold its own copy of the weight that it is packing at the same moment. */
  inTurn(steps: Resumable<void>): Promise<void> {
    return finish(this.stepsInTurn(steps));
  }

  private *stepsInTurn(steps: Resumable<void>): Reading<void> {
    const claim = (): boolean => this.stash.putIfAbsent("loadOnnx", TURN_KEY, NO_ELEMENTS, () => {}, TURN_MS);
    while (!claim()) yield* wait(new Promise((resolve) => setTimeout(resolve, POLL_MS)));
    try {
      let renewed = Date.now();
      for (const _ of steps) {
        yield;
        if (Date.now() - renewed < TURN_MS / 5) continue;
        this.stash.delete(TURN_KEY);
        claim();
        renewed = Date.now();
      }
    } finally {
      if (!this.stash.isDisposed) this.stash.delete(TURN_KEY);
    }
  }
}
