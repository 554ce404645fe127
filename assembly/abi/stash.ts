// What the stash's kernels and their caller agree on. How a value is laid out is the caller's business alone.

/** Byte offsets in a key. Keys are equal when their bytes are, so the padding is zero. */
export const enum Key {
  /** 32 bits: the bytes in the whole key, a multiple of 8. */
  Size = 0,
  /** 32 bits: the UTF-16 units in the body, or `INTEGER_KEY` if the body is a float64. */
  Units = 4,
  Body = 8,
}

export const INTEGER_KEY = -1;

/** An entry is one allocation: this many bytes for the kernels, then its key, then its value. */
export const ENTRY_HEADER = 40;

/** Byte offsets of what the caller writes in an entry's header. */
export const enum Header {
  /** A float64 of milliseconds since 1970, or NaN to take the stash's `ttlMs`. */
  ExpiresAt = 0,
  /** 32 bits: what it counts toward `maxBytes`. */
  Bytes = 8,
  /** 32 bits: all the memory that it takes. */
  Footprint = 12,
}

/** Bytes before the first key in a list of keys. They begin with the count, in 32 bits. */
export const KEY_LIST_HEADER = 8;

/** What a kernel answers when it has no address to give. None is a multiple of 16, as an address is, but zero. */
export const enum Answer {
  No,
  Yes,
  /** The stash has been disposed. */
  Gone,
}

/** What `measureStash` can tell. */
export const enum Measure {
  Size,
  Bytes,
  Hits,
  Misses,
  Evictions,
  Expirations,
  MaxBytes,
  MaxEntries,
  TtlMs,
}
