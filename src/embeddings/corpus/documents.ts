// Every form of a corpus of documents, as one stream of tagged sentences.

import { messageOf, NdError, show } from "../../errors.js";
import { nameOf, type Source } from "../../io/source.js";
import { keyOf } from "../../search/keys.js";
import type { Files, Input } from "./files.js";
import { type CorpusSink, type Feed, reportingTo, sendFile } from "./sentences.js";
import { type Decoding, readLines } from "./text.js";
import type { Sentence, Tokenizer } from "./tokenize.js";

/** Documents that share a tag share a vector. */
export interface TaggedDocument {
  /** The key of the document's vector. */
  tag: string | number | bigint;
  /** A string, or a list of tokens. */
  text: Sentence;
}

/**
 * A folder of text files, each tagged with its path inside the folder; a source of JSON Lines, with a document on each
 * line; several of those, and then a file's tag starts with its folder's path; or the documents themselves.
 */
export type Documents = Source | Files | Iterable<TaggedDocument> | AsyncIterable<TaggedDocument>;

/** Which properties of a document hold its tag and its text. */
export interface FieldOptions {
  /** The property of a document that is its tag. Defaults to `"tag"`. */
  tagField?: string;
  /** The property of a document that is its text. Defaults to `"text"`. */
  textField?: string;
}

function parseLine(line: string, place: () => string): unknown {
  try {
    return JSON.parse(line);
  } catch (cause) {
    const remedy = line.startsWith("[")
      ? "put each document on a line of its own"
      : "for plain texts give their folder";
    const advice = line.startsWith("{") ? "" : `; a file is read as JSON Lines, so ${remedy}`;
    throw new NdError("format", `${place()} is not JSON: ${messageOf(cause)}${advice}`, { cause });
  }
}

/** @internal */
export function documentFeed(input: Input, tokenizer: Tokenizer, decoding: Decoding, fields: FieldOptions): Feed {
  const { tagField = "tag", textField = "text" } = fields;

  function* feedDocument(
    document: unknown,
    place: () => string,
    code: "format" | "argument",
    sink: CorpusSink,
  ): Iterable<void> {
    const { [tagField]: tag, [textField]: text } = Object(document);
    const missing = (field: string, kinds: string, option: string): NdError => {
      const found = `its fields are ${show(typeof document === "object" ? Object.keys(Object(document)) : [])}`;
      return new NdError(code, `${place()} needs ${kinds} under ${show(field)}, or another ${option}; ${found}`);
    };
    const key = keyOf(tag);
    if (key === undefined) throw missing(tagField, "a string or an integer", "tagField");
    if (typeof text !== "string" && !Array.isArray(text)) throw missing(textField, "text or tokens", "textField");
    sink.beginDocument(key);
    for (const part of tokenizer.partsOf(text)) {
      sink.addPart(place, part);
      if (sink.wantsTurn()) yield;
    }
    sink.endSentence();
  }

  async function* send(sink: CorpusSink): AsyncIterable<void> {
    if ("items" in input) {
      let number = 0;
      for await (const document of input.items) {
        for (const _ of feedDocument(document, () => `document ${number}`, "argument", sink)) yield;
        number++;
      }
      return;
    }
    for (const file of input.files) {
      const { source, name } = file;
      if (name === undefined) {
        for await (const [line, number] of readLines(source, reportingTo(sink, decoding))) {
          const place = (): string => `line ${number} of ${nameOf(source)}`;
          for (const _ of feedDocument(parseLine(line, place), place, "format", sink)) yield;
        }
        continue;
      }
      sink.beginDocument(name);
      yield* sendFile(file, tokenizer, decoding, sink);
      sink.endSentence();
    }
  }

  return { tokenizer, linesAreSentences: false, send };
}
