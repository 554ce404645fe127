/** Text as UTF-8 in a buffer that is reused. Scanning bytes is several times as fast as scanning a string. */
export class Utf8Buffer {
  /** Eight more bytes than the text can always be read. */
  bytes: Uint8Array<ArrayBuffer> = new Uint8Array(0);
  view: DataView = new DataView(this.bytes.buffer);
  private readonly encoder = new TextEncoder();

  /** Replaces the contents, and returns their length. */
  load(text: string): number {
    const room = text.length * 3 + 8;
    if (room > this.bytes.length) {
      this.bytes = new Uint8Array(2 * room);
      this.view = new DataView(this.bytes.buffer);
    }
    return this.encoder.encodeInto(text, this.bytes).written;
  }
}
