/** How near two vectors are. Kernels rank by a score that is greater for nearer ones. */
export const enum Metric {
  Cosine,
  Dot,
  /** The score is minus the square of the distance. */
  Euclidean,
}

/** A vector is padded with zeros to a multiple of this, which is its `width`. */
export const WIDTH_UNIT = 32;

/** A table is a list of the addresses of pages, each of this many items. */
export const PAGE_ITEMS = 256;

/** The words that describe an index to a kernel. */
export const enum IndexWord {
  Metric,
  Dim,
  Width,
  /** `dim` float32, which are subtracted from every vector. */
  Origin,
  /** The table of rows. */
  Rows,
  /** The table of centres, which are points. */
  Centres,
  /** `ListCount` records of `ListWord`s. */
  Lists,
  ListCount,
  Count,
}

export const enum ListWord {
  /** The address of a point. */
  Centre,
  /** The newest block, which alone may have empty lanes; or zero. */
  Head,
  Size,
  /** A float32: no vector in the list is further from its centre. */
  Radius,
  Count,
}

/** A point is this header and `width` int16. Its coordinates are those times `Step`. */
export const enum PointByte {
  /** Its squared length, a float64. */
  Square = 0,
  Step = 8,
  Numbers = 16,
}

/** A row is this header and `width` int8. Its coordinates are those times `Step`, plus those of a centre. */
export const enum RowByte {
  Step = 0,
  /** The number of that centre, or `NO_DIRECTION`. */
  Anchor = 4,
  Numbers = 8,
}

/** The anchor of a zero vector under the cosine. */
export const NO_DIRECTION = -1;

export const BLOCK_LANES = 16;

/** A block holds what a scan reads of `BLOCK_LANES` vectors of one list. */
export const enum BlockByte {
  /** The list's next block, or zero. */
  Next = 0,
  List = 4,
  /** These three have four bytes for each lane. */
  Rows = 16,
  Biases = 80,
  Factors = 144,
  /** For each eight coordinates, a byte for each lane. */
  Signs = 208,
}
