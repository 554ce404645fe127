// What carries a changed file to its reader: with lengths and checksums made right again, and by any kind of source.
import { gzipSync } from "node:zlib";
import * as nd from "../../../src/index.js";
import { zipPieces } from "../../../src/io/zip/write.js";
import { bytesOf, integerText, mutateJson, mutateText, textOf } from "../mutate.js";

/** `members` maps each file's name to its contents, as text. */
export function zipOf(members, compress = false) {
  const files = Object.entries(members).map(([name, text]) => [name, [bytesOf(text)]]);
  return textOf(Buffer.concat([...zipPieces("zipOf", files, compress)]));
}

export function npyOf(header, body, version = 1) {
  return `\x93NUMPY${integerText(version, 2)}${integerText(header.length, version === 1 ? 2 : 4)}${header}${body}`;
}

function npyOfBytes(body) {
  return npyOf(`{'descr': '|u1', 'fortran_order': False, 'shape': (${body.length},)}`, body);
}

const NPY_WORDS = "f2 f4 f8 f16 i1 i8 u2 b1 U0 U1 U3 S2 O c8 True False None descr shape fortran_order 2L".split(" ");

export function mutateNpy(dice, file) {
  if (dice.oneIn(3)) return mutateText(dice, file, NPY_WORDS);
  const end = file.indexOf("\n", 10) + 1;
  const header = file.slice(10, end).trimEnd();
  const changed = dice.oneIn(8) ? header.replace("'<", "'>") : mutateText(dice, header, NPY_WORDS);
  const body = file.slice(end).repeat(2);
  return npyOf(changed, body.slice(0, (body.length / 2) * dice.pick([1, 1, 1, 1, 0, 0.5, 2])), 1 + dice.below(3));
}

/** The files in an .npz, as `zipOf` takes them. */
export function membersOf(npz) {
  using arrays = nd.decodeAll(npz);
  return Object.fromEntries(Array.from(arrays, ([name, array]) => [`${name}.npy`, textOf(nd.encode(array))]));
}

/** An .npz in which one member has another header, other elements or, if it is among `jsonNames`, other JSON. */
export function mutateMembers(dice, members, jsonNames, words) {
  const roll = dice.below(6);
  const name = roll < 3 ? dice.pick(Object.keys(members)) : `${dice.pick(jsonNames)}.npy`;
  const end = members[name].indexOf("\n") + 1;
  const [header, body] = [members[name].slice(0, end), members[name].slice(end)];
  const withMember = (file) => zipOf({ ...members, [name]: file });
  if (roll === 0) return withMember(mutateNpy(dice, members[name]));
  if (roll < 3) return withMember(header + (mutateText(dice, body) + body).slice(0, body.length));
  return withMember(npyOfBytes(mutateJson(dice, JSON.parse(bytesOf(body)), words)));
}

export async function* streamOf(dice, bytes) {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + dice.below(dice.oneIn(2) ? 8 : bytes.length + 2);
    yield bytes.subarray(start, end);
  }
}

/** Mostly plain bytes, which are the quickest. */
export function sourceOf(dice, text) {
  const bytes = bytesOf(text);
  if (dice.oneIn(1000)) return dice.oneIn(2) ? gzipSync(bytes) : bytesOf(mutateText(dice, textOf(gzipSync(bytes))));
  return dice.oneIn(8) ? streamOf(dice, bytes) : bytes;
}
