// The zip format's numbers. fflate's own zip code checks no CRC, writes no zip64 and cannot seek, so only its deflate is used.

export const enum Signature {
  LocalHeader = 0x04034b50,
  Descriptor = 0x08074b50,
  DirectoryEntry = 0x02014b50,
  End64 = 0x06064b50,
  End64Locator = 0x07064b50,
  End = 0x06054b50,
}

/** The bytes of each record before its names, extras and comments. */
export const enum FixedBytes {
  LocalHeader = 30,
  DirectoryEntry = 46,
  End64 = 56,
  End64Locator = 20,
  End = 22,
}

export const enum Flag {
  Encrypted = 1,
  /** The checksum and the sizes follow the data. */
  Descriptor = 8,
  Utf8 = 0x800,
}

export const enum Method {
  Stored = 0,
  Deflated = 8,
}

/** In a 32-bit field, it means that the value is in the zip64 extra field. */
export const SEE_ZIP64 = 0xffffffff;
export const ZIP64_EXTRA_ID = 1;

/** Names that stand for no file: folders, and what macOS adds when it zips one. */
export const CLUTTER: RegExp = /\/$|^__MACOSX\/(.*\/)?\._|(^|\/)\.DS_Store$/;

/** A member as the directory lists it. */
export interface Member {
  name: string;
  flags: number;
  method: number;
  crc: number;
  packedSize: number;
  size: number;
  /** Where its local header is. */
  offset: number;
}
