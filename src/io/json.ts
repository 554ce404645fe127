// JSON from a file. Parsed, a few bytes can take hundreds, and the JavaScript heap cannot fail gently.
import { NdError } from "../errors.js";
import { MAX_JSON_STRUCTURES, MAX_STRINGS } from "./limits.js";

/** The place of the quote that closes the string which opens at `start`. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}

/** The keys of a valid JSON object in the order of its text, where `JSON.parse` puts those like "2" first. */
export function keysInOrder(text: string): Set<string> {
  const keys = new Set<string>();
  let [depth, start, end] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') {
      start = at;
      at = end = endOfString(text, at);
    } else if (mark === "{") depth++;
    else if (mark === "}") depth--;
    else if (mark === ":" && depth === 1) keys.add(JSON.parse(text.slice(start, end + 1)));
  }
  return keys;
}

/** Returns `text` if `JSON.parse` can afford it. Whether it is JSON at all is for the parser to say. */
export function checkJsonSize(subject: string, text: string): string {
  let structures = 0;
  let commas = 0;
  for (let at = 0; at < text.length; at++) {
    const mark = text[at];
    if (mark === '"') at = endOfString(text, at);
    else if (mark === ",") commas++;
    else if (mark === "[" || mark === "{" || mark === ":") structures++;
  }
  if (structures <= MAX_JSON_STRUCTURES && commas < MAX_STRINGS) return text;
  const limits = `${MAX_JSON_STRUCTURES} lists, objects and keys, or ${MAX_STRINGS} values`;
  throw new NdError("limit", `${subject} has JSON of over ${limits}`);
}
