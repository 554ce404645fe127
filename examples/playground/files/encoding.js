// Texts that are not UTF-8. Each is converted by itself, so that no choice of encoding outlasts its file.
playground.encoding = (() => {
  const { piecesOf, streamOf } = playground.bytes;
  const { Problem } = playground.messages;
  const ENCODINGS = {
    Western: "windows-1252",
    "Central European": "windows-1250",
    Cyrillic: "windows-1251",
    Mac: "macintosh",
    Chinese: "gb18030",
    Japanese: "shift_jis",
    Korean: "euc-kr",
    "Damaged UTF-8": "utf-8",
  };

  /** The first piece of the file that is not UTF-8, if there is one among its first `limit` bytes. */
  async function findInvalid(file, limit, signal) {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    let [latest, length] = [undefined, 0];
    try {
      for await (latest of piecesOf(file)) {
        decoder.decode(latest, { stream: true });
        length += latest.length;
        if (length >= limit || signal.aborted) return;
      }
      decoder.decode();
    } catch {
      return latest;
    }
  }

  /** `[label, encoding]` for each that `piece` may be in. A label shows how a word reads in it, for the user to judge. */
  function candidatesFor(piece) {
    return Object.entries(ENCODINGS).flatMap(([name, encoding]) => {
      const [word = ""] = new TextDecoder(encoding).decode(piece).match(/\w{0,8}\P{ASCII}[^\s,;]{0,8}/u) ?? [];
      return word.includes("\ufffd") && encoding !== "utf-8" ? [] : [[`${name}: ${word}`, encoding]];
    });
  }

  async function toUtf8(file, encoding) {
    const text = (await streamOf(file)).pipeThrough(new TextDecoderStream(encoding));
    const converted = await new Response(text.pipeThrough(new TextEncoderStream())).blob().catch(() => {
      throw new Problem(`${file.name} could not be unpacked. Unpack it yourself, and drop what is inside.`);
    });
    return new File([converted], file.name);
  }

  return { findInvalid, candidatesFor, toUtf8 };
})();
