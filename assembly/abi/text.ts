// What the corpus reader's two halves share.

/** A block ends with the first sentence that takes it to this many tokens. */
export const BLOCK_TOKENS = 131_072;
/** A sentence of up to this many words is never split between blocks. */
export const UNSPLIT_WORDS = 10_000;

/** A dictionary's entries lie in pages of this many, so that it grows without moving them. */
export const PAGE_ENTRIES = 8192;
/** All that a slot can number. */
export const MAX_ENTRIES = 134_209_536;
/** A dictionary's header and its list of pages. */
export const DICTIONARY_BYTES = 65_792;

/** A longer run between spaces is unlikely to come again, and is not remembered. */
export const LONGEST_KNOWN_RUN = 64;

/** Between the two ends of a phrase. */
export const MOST_CONNECTORS = 8;

/** A batch of text is UTF-8 with these bytes in it, which UTF-8 never has. Text is always followed by a space. */
export const enum Control {
  SentenceEnd = 0xfd,
  /** Followed by a 32-bit length and so many bytes, which are a word as they stand. */
  Token = 0xfe,
  /** Followed by the 32-bit `Mark` of the sentences from here on. */
  Document = 0xff,
}

/** The bytes of a control and its 32-bit operand. */
export const CONTROL_BYTES = 5;

/** What a tokenizer makes of a byte. An alphabet is one of these for each of the 256. */
export const enum ByteKind {
  Letter,
  /** Part of a word only between two letters. */
  Joiner,
  Separator,
  /** Only the host can split a run that has one of these. */
  Foreign,
  /** This and the next end a run. */
  Space,
  SentenceEnd,
  Token,
  Document,
}

/** The 32-bit words of a batch. Its pieces follow. */
export const enum BatchField {
  Text,
  /** Room for four bytes, and for one, for each byte of the text. */
  Entries,
  NewRuns,
  /** The host's answer: for each new run, its words as tokens and then a sentence end. */
  SplitRuns,
  Pieces,
  Words,
}

/** The 32-bit words of a piece of a batch, which one thread scans. The scan writes all but the first two. */
export const enum PieceField {
  /** Offsets in the text. */
  Start,
  End,
  Entries,
  /** At least as many as the words that the lexicon lacked, and as their bytes. */
  NewWords,
  NewWordBytes,
  /** The runs that the host has to split, and their bytes with a line feed after each. */
  NewRuns,
  NewRunBytes,
  Words,
}

/** The 32-bit words of a writer of blocks. */
export const enum WriterField {
  /** The address of the blocks. Each follows a word that holds its length once it is finished. */
  Blocks,
  /** Indices there of the unfinished block's first token and of its end. */
  Start,
  End,
  Mark,
  SentenceWords,
  LongestSentence,
  Checksum,
  /** The words written since the host last cleared this. */
  WordCount,
  /** Nonzero to count each word in the lexicon. */
  IsCounting,
  Words,
}

/** The 32-bit words of what `checkText` finds. */
export const enum LineField {
  LineFeeds,
  Returns,
  Words,
}
