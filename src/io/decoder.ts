// Decoders of text, by the names that users give.
import { NdError, show } from "../errors.js";

export function createDecoder(encoding: string, options: TextDecoderOptions = { fatal: true }): TextDecoder {
  try {
    return new TextDecoder(encoding, options);
  } catch (cause) {
    throw new NdError("argument", `unknown encoding ${show(encoding)}; try "windows-1252" or "utf-16le"`, { cause });
  }
}
