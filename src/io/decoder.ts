// Decoders of text, by the names that users give.
import { NdError, show } from "../errors.js";

/** `caller`, if given, starts the message. */
export function createDecoder(
  encoding: string,
  options: TextDecoderOptions = { fatal: true },
  caller?: string,
): TextDecoder {
  try {
    // `TextDecoder` would make a name of anything, such as a list of one.
    if (typeof encoding !== "string") throw new TypeError("an encoding is named by a string");
    return new TextDecoder(encoding, options);
  } catch (cause) {
    const reason = `unknown encoding ${show(encoding)}; try "windows-1252" or "utf-16le"`;
    throw new NdError("argument", caller ? `${caller}: ${reason}` : reason, { cause });
  }
}
