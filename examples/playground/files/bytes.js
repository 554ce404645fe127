// The bytes of a file, out of gzip if need be.
playground.bytes = (() => {
  const HEAD_BYTES = 1 << 16;

  async function streamOf(file) {
    const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    const isGzip = first === 0x1f && second === 0x8b;
    return isGzip ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
  }

  /** Ends early at damage, or after the first of several gzip members. Either is left to the library's readers. */
  async function* piecesOf(file) {
    const reader = (await streamOf(file)).getReader();
    const next = async () => (await reader.read().catch(() => undefined))?.value;
    try {
      for (let piece = await next(); piece; piece = await next()) yield piece;
    } finally {
      reader.cancel().catch(() => {});
    }
  }

  /** Enough of the start to tell what the file holds. */
  async function headOf(file) {
    const head = new Uint8Array(HEAD_BYTES);
    let length = 0;
    for await (const piece of piecesOf(file)) {
      head.set(piece.subarray(0, HEAD_BYTES - length), length);
      length += piece.length;
      if (length >= HEAD_BYTES) break;
    }
    return head.subarray(0, length);
  }

  return { HEAD_BYTES, streamOf, piecesOf, headOf };
})();
