// Decoders of text, by the names that users give.
import { NdError, show } from "../errors.js";

/** `caller`, if given, starts the message. */
export function createDecoder(
  encoding: string,
  options: TextDecoderOptions = { fatal: true },
  caller?: string,
): TextDecoder {
  try {
    return new TextDecoder(encoding, options);
  } catch (cause) {
    const reason = `unknown encoding ${show(encoding)}; try "windows-1252" or "utf-16le"`;
    throw new NdError("argument", caller ? `${caller}: ${reason}` : reason, { cause });
  }
}
