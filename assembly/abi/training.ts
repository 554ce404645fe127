// What the trainer's two halves share.

/** With a table of documents, a document's row joins every window: these are then PV-DBOW and PV-DM. */
export const enum Architecture {
  SkipGram,
  Cbow,
}

/** A block of the corpus is a list of vocabulary rows and these marks. */
export const enum Mark {
  /** A word outside the vocabulary. */
  Rare = -1,
  /** The start of a sentence. */
  Sentence = -2,
  /** The start of the document in row 0. That of row `n` is `n` less. */
  Document = -3,
}

/** A round takes this many consecutive words from each of several places in a block, one for each lane. */
export const LANE_WORDS = 256;

/** The root's entry in a tree's links. Any other is its parent's row times two, plus the branch that leads to it. */
export const TREE_ROOT = -1;

/** Counts below 2^53 give a Huffman tree at most 77 deep; the rest is for roots added as a vocabulary grows. */
export const MAX_TREE_DEPTH = 256;

/** The 32-bit words of a training plan. Tables are packed float32. An address that does not apply is zero. */
export const enum Setting {
  Architecture,
  Dim,
  /** The most words on each side of the centre; zero for a document's row alone. */
  Window,
  /** Nonzero to draw each window's reach from 1 to `Window`, which weights near words more. */
  ShrinksWindow,
  Negatives,
  /** Nonzero to let a drawn negative serve several windows. */
  ReusesNegatives,
  VocabularySize,
  /** How many words, from the first, are so common that threads keep copies of their rows. */
  CommonWords,
  Lanes,
  Input,
  Output,
  Documents,
  /** In deterministic training, each table's averaging proxy, with a key for each lane. */
  InputProxy,
  OutputProxy,
  DocumentsProxy,
  /** For each word, the chance in 2^32 that subsampling keeps it. */
  KeepChances,
  /** For negative sampling: the alias table. */
  Sampler,
  /**
   * For hierarchical softmax: the links from each word up to the root, and where each word's start and the last's end.
   * They are followed by `LongestPath + 3` words of padding.
   */
  Paths,
  PathStarts,
  LongestPath,
  /** The inner nodes, of which the last are nearest to the root. */
  TreeNodes,
  /** With subwords: each word's rows of `Input`, where each word's start and the last's end, and the most of a word. */
  SubwordRows,
  SubwordStarts,
  MostSubwords,
  Words,
}

/** The words of a word that subsampling kept. */
export const enum Selected {
  Row,
  /** The mark that began its sentence. */
  Mark,
  /** Equal for the words of one sentence, and only for those. */
  Sentence,
  Words,
}
