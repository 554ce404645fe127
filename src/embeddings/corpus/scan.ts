// The built-in ways to find words in text.
import { ByteKind } from "../../../assembly/abi/text.js";
import { utf8Text } from "../../io/bytes.js";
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
  /** Part of a word only between letters, and one at a time: the apostrophe. */
  Joiner,
  /** Part of a word only between its characters, in any number: the zero-width joiners of Persian and Indic scripts. */
  Format,
  /** Part of a word only where `INFIXES` matches it with its two neighbours. */
  Infix,
  Separator,
  LineEnd,
}

/** Letters of the scripts that put spaces between words. A middle dot parts two Chinese names. */
const SPACED_LETTER = String.raw`(?![\p{Ideographic}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}]`;

/**
 * Unicode's word boundaries (UAX #29, rules 6 to 12), as in col·lecció, o‘zbek, צה״ל and ١٬٠٠٠. Full stops, commas,
 * colons and semicolons are left out: lists of items and hasty typing put them between words with no space.
 */
const INFIXES = new RegExp(
  [
    String.raw`${SPACED_LETTER}[\u00b7\u055f\u05f4\u2018\u2027\uff07]${SPACED_LETTER}`,
    String.raw`\p{sc=Hebrew}"\p{sc=Hebrew}`,
    String.raw`\p{Nd}[\u066b\u066c]\p{Nd}`,
  ].join("|"),
  "u",
);
const INFIX = /["\u00b7\u055f\u05f4\u066b\u066c\u2018\u2027\uff07]/;
/** Signs that UAX #29 counts among the letters: tone marks, and the Armenian and Hebrew ones that stand within words. */
const LETTER_LIKE =
  /[\p{Alphabetic}\p{Pc}\u02c2-\u02c5\u02d2-\u02d7\u02de\u02df\u02e5-\u02ff\u055a-\u055c\u055e\u058a\u05f3\ua708-\ua721\ua789\ua78a]/u;

const CLASSES = {
  words(character: string): Role {
    const role = CLASSES.firstWords(character);
    if (/[^\P{Cf}\u200b]/u.test(character)) return Role.Format;
    if (role !== Role.Separator) return role;
    if (INFIX.test(character)) return Role.Infix;
    return LETTER_LIKE.test(character) ? Role.Letter : Role.Separator;
  },
  /** The words of a stored model whose `rules` are 1. */
  firstWords(character: string): Role {
    if (/[\p{L}\p{N}_]/u.test(character)) return Role.Letter;
    if (/\p{M}/u.test(character)) return Role.Mark;
    return "'\u200c\u200d".includes(character) ? Role.Joiner : Role.Separator;
  },
  whitespace: (character: string): Role => (/\s/.test(character) ? Role.Separator : Role.Letter),
};

export type ScannerKind = keyof typeof CLASSES;

/** An infix or a format character never joins two ASCII letters, so the kernels need know only these three roles. */
export function kindOfAscii(kind: ScannerKind, byte: number): ByteKind {
  const role = CLASSES[kind](String.fromCharCode(byte));
  if (role === Role.Letter) return ByteKind.Letter;
  return role === Role.Joiner ? ByteKind.Joiner : ByteKind.Separator;
}

function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** Whether the character from `start` to `end`, within or just after a word, lets that word go on. */
function mayJoin(
  role: Role,
  followsLetter: boolean,
  bytes: Uint8Array,
  start: number,
  end: number,
  length: number,
): boolean {
  if (role === Role.Format) return true;
  if (role === Role.Joiner || !followsLetter) return followsLetter;
  if (end === length || bytes[end] <= 0x20) return false;
  let [from, to] = [start - 1, end + 1];
  while (isContinuation(bytes[from])) from--;
  while (to < length && isContinuation(bytes[to])) to++;
  return INFIXES.test(utf8Text(bytes.subarray(from, to)));
}

export class Scanner {
  /** The role of each code point, filled in as they are met. */
  private readonly roles = new Uint8Array(0x110000);

  constructor(private readonly kind: ScannerKind) {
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
      } else if (role >= Role.Separator || start < 0 || !mayJoin(role, end === index, bytes, index, next, length)) {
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
