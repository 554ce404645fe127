// The reader of gzip, with zlib to say what a changed stream of deflated data holds.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { gunzip } from "../../../src/io/gzip.js";
import { crc32 } from "../../../src/io/zip/crc32.js";
import { bytesOf, integerText, mutateText, textOf } from "../mutate.js";
import { streamOf } from "./containers.js";

const TEXT = bytesOf("the king and the queen, 0.125 0.25 0.5; the man and the woman, 1.125 1.25 1.5\n".repeat(2));
/** A plain header, and one with an extra field, a name and a comment. */
const HEADERS = ["\x1f\x8b\x08\0\0\0\0\0\0\x03", "\x1f\x8b\x08\x1c\0\0\0\0\0\x03\x02\0BCname\0comment\0"];

function memberOf(header, deflated, content) {
  return header + deflated + integerText(crc32(content, 0), 4) + integerText(content.length, 4);
}

/** Undefined unless zlib takes all of it for one stream. */
function inflated(deflated) {
  try {
    const { buffer, engine } = inflateRawSync(bytesOf(deflated), { info: true, chunkSize: 1024 });
    return engine.bytesWritten === deflated.length ? buffer : undefined;
  } catch {
    return undefined;
  }
}

export function gzip() {
  // Stored, with fixed codes, with codes of its own, and with no matches.
  const streams = [{ level: 0 }, { strategy: 4 }, {}, { strategy: 2 }].map((how) => textOf(deflateRawSync(TEXT, how)));
  const make = (dice) => {
    const [header, stream] = [dice.pick(HEADERS), dice.pick(streams)];
    const sound = memberOf(header, stream, TEXT);
    if (dice.oneIn(4)) return { file: mutateText(dice, sound + dice.pick(["", "\0\0", sound])) };
    if (dice.oneIn(3)) return { file: memberOf(mutateText(dice, header), stream, TEXT) };
    const changed = mutateText(dice, stream);
    const content = inflated(changed);
    return { file: memberOf(header, changed, content ?? TEXT), content };
  };
  const run = async ({ file, content }, dice) => {
    const pieces = [];
    try {
      for await (const piece of gunzip(streamOf(dice, bytesOf(file)), "it")) pieces.push(piece);
    } catch (cause) {
      throw content ? new Error("zlib reads it", { cause }) : cause;
    }
    if (content && !content.equals(Buffer.concat(pieces))) throw new Error("zlib reads it otherwise");
  };
  return { make, run, refusals: ["format"] };
}
