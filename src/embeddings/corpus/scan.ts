// The built-in ways to find words in text.
import type { Utf8Buffer } from "./utf8.js";

/** Receives words as ranges of a buffer, so that no string need be made for each. */
export interface WordSink {
  word(text: Utf8Buffer, start: number, end: number): void;
  endSentence(): void;
}

const enum Role {
  Unknown,
  Letter,
  /** A combining mark: part of a word, but never its start. */
  Mark,
  /** Part of a word only between letters: the apostrophe, and the zero-width joiners of Persian and Indic scripts. */
  Joiner,
  Separator,
  LineEnd,
}

const CLASSES = {
  words(character: string): Role {
    if (/[\p{L}\p{N}_]/u.test(character)) return Role.Letter;
    if (/\p{M}/u.test(character)) return Role.Mark;
    return "'\u200c\u200d".includes(character) ? Role.Joiner : Role.Separator;
  },
  whitespace: (character: string): Role => (/\s/.test(character) ? Role.Separator : Role.Letter),
};

export class Scanner {
  /** The role of each code point, filled in as they are met. */
  private readonly roles = new Uint8Array(0x110000);

  constructor(private readonly kind: keyof typeof CLASSES) {
    this.roles[0x0a] = Role.LineEnd;
    this.roles[0x0d] = Role.LineEnd;
  }

  scan(text: Utf8Buffer, length: number, sink: WordSink, linesAreSentences: boolean): void {
    const { bytes } = text;
    const { roles } = this;
    let start = -1;
    let end = 0;
    for (let index = 0; index < length; ) {
      let codePoint = bytes[index];
      let next = index + 1;
      if (codePoint >= 0x80) {
        next = index + Math.clz32(~codePoint << 24);
        codePoint &= 0x7f >> (next - index);
        for (let tail = index + 1; tail < next; tail++) codePoint = (codePoint << 6) | (bytes[tail] & 0x3f);
      }
      const role = roles[codePoint] || this.learn(codePoint);
      if (role === Role.Letter || (role === Role.Mark && start >= 0)) {
        if (start < 0) start = index;
        end = next;
      } else if (!(role === Role.Joiner && end === index)) {
        if (start >= 0) sink.word(text, start, end);
        start = -1;
        if (role === Role.LineEnd && linesAreSentences) sink.endSentence();
      }
      index = next;
    }
    if (start >= 0) sink.word(text, start, end);
  }

  private learn(codePoint: number): Role {
    this.roles[codePoint] = CLASSES[this.kind](String.fromCodePoint(codePoint));
    return this.roles[codePoint];
  }
}
