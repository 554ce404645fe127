const encoder = new TextEncoder();

/** Text as UTF-8 in a buffer that is reused. Scanning bytes is several times as fast as scanning a string. */
export class Utf8Buffer {
  bytes: Uint8Array<ArrayBuffer> = new Uint8Array(0);

  /** Replaces the contents, and returns their length. */
  load(text: string): number {
    const room = text.length * 3;
    if (room > this.bytes.length) this.bytes = new Uint8Array(2 * room);
    return encoder.encodeInto(text, this.bytes).written;
  }
}
