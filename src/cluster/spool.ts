// The corpus as word ids in a temporary file. Text is thus split only once, and a job can draw on all parts of it.
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UNSPLIT_WORDS } from "../../assembly/abi/text.js";
import { Mark } from "../../assembly/abi/training.js";
import { messageOf, NdError } from "../errors.js";

/** A segment ends before the first sentence that starts this many tokens into it, or else in one that is too long. */
const SEGMENT_TOKENS = 512;
const LONGEST_SEGMENT = SEGMENT_TOKENS + UNSPLIT_WORDS + 1;

function onDisk<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    const advice = "it takes four bytes a word, and TMPDIR can name another folder";
    throw new NdError("io", `cannot keep the corpus's word ids in ${tmpdir()}: ${messageOf(cause)}; ${advice}`, {
      cause,
    });
  }
}

/** A file that has no name, so that it goes when the process does, however that ends. */
function openNameless(): number {
  const folder = mkdtempSync(join(tmpdir(), "ndwasm-"));
  try {
    return openSync(join(folder, "ids"), "w+");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export class Spool {
  /** Words and marks. */
  tokens = 0;
  /** Of the tokens in order. */
  checksum = 0;
  /** The first token of each segment. */
  private readonly starts = [0];
  private readonly file = onDisk(openNameless);

  get segments(): number {
    return this.starts.length;
  }

  append(tokens: Int32Array): void {
    let { checksum } = this;
    let start = (this.starts.at(-1) as number) - this.tokens;
    for (let at = 0; at < tokens.length; at++) {
      checksum = Math.imul(checksum ^ (checksum >>> 15) ^ tokens[at], 0x01000193);
      if (at - start < SEGMENT_TOKENS || (tokens[at] !== Mark.Sentence && at - start < LONGEST_SEGMENT)) continue;
      start = at;
      this.starts.push(this.tokens + at);
    }
    onDisk(() => writeFileSync(this.file, tokens));
    this.checksum = checksum;
    this.tokens += tokens.length;
  }

  /** The tokens of some ranges of segments, end to end. Each range starts a new sentence. */
  read(ranges: readonly (readonly [from: number, to: number])[]): Int32Array {
    const spans = ranges.map(([from, to]) => [this.starts[from], this.starts[to] ?? this.tokens]);
    const tokens = new Int32Array(spans.reduce((total, [start, end]) => total + 1 + end - start, 0));
    let at = 0;
    for (const [start, end] of spans) {
      tokens[at++] = Mark.Sentence;
      const bytes = 4 * (end - start);
      onDisk(() => {
        if (readSync(this.file, tokens, 4 * at, bytes, 4 * start) < bytes) throw new Error("the file was cut short");
      });
      at += end - start;
    }
    return tokens;
  }

  [Symbol.dispose](): void {
    closeSync(this.file);
  }
}
