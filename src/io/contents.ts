// The one walk through a file of arrays, whatever its format. Loading, decoding and inspecting are visitors of it.
import { showStart } from "./bytes.js";
import type { Cursor } from "./cursor.js";
import { describeElements } from "./elements.js";
import { type Entry, storedBytes, type Visit } from "./entry.js";
import { DATASET_PARTS, HAS_EXAMPLE_METADATA, LABELS_ARE_FEATURES, openNd4j } from "./nd4j.js";
import { openNpy } from "./npy.js";
import type { Reading } from "./reading.js";
import { type Metadata, visitSafetensors } from "./safetensors.js";
import { identify, PICKLE_ADVICE, refuseForeign } from "./signatures.js";
import { openMember, openZip, whyUnreadable, type Zip } from "./zip/read.js";

export interface FileInfo {
  format: "npy" | "npz" | "nd4j" | "nd4j-dataset" | "nd4j-zip" | "safetensors";
  metadata?: Metadata;
}

/** The formats that hold one array, and that may follow one another or lie in a zip. */
const OPENERS = { npy: openNpy, nd4j: openNd4j };

/** Reads past whatever `visit` leaves of an entry, unless it leaves all and `isNeeded` is false. */
function* visitWhole(cursor: Cursor, entry: Entry, visit: Visit, isNeeded: boolean): Reading<boolean> {
  const start = cursor.position;
  yield* visit(entry);
  if (entry.kind === "other" || (cursor.position === start && !isNeeded)) return false;
  if (entry.kind === "strings")
    yield* cursor.skipTo(start + entry.stored.layout.size * entry.stored.width, "the strings");
  else yield* cursor.skipTo(start + entry.stored.count * storedBytes(entry.stored), describeElements(entry.stored));
  return true;
}

/** Arrays that were saved one after another to one open file. Nothing can be found after one of unknown length. */
function* visitSeries(cursor: Cursor, format: keyof typeof OPENERS, visit: Visit): Reading<FileInfo> {
  for (let index = 0; (yield* identify(cursor)) === format; index++) {
    const entry = yield* OPENERS[format](cursor, `arr_${index}`);
    if (!(yield* visitWhole(cursor, entry, visit, true))) return { format };
  }
  yield* cursor.checkAtEnd();
  return { format };
}

function* visitDataSet(cursor: Cursor, visit: Visit): Reading<FileInfo> {
  const [flags] = yield* cursor.take(1, "the flags");
  const labelsAreFeatures = (flags & LABELS_ARE_FEATURES) !== 0;
  for (const [name, bit] of DATASET_PARTS) {
    if (!(flags & bit) || (name === "labels" && labelsAreFeatures)) continue;
    const entry = yield* openNd4j(cursor, name);
    if (entry.kind === "other") throw cursor.refused("unsupported", `is a DataSet whose ${name} array ${entry.reason}`);
    if (name === "features" && labelsAreFeatures) entry.alias = "labels";
    yield* visitWhole(cursor, entry, visit, true);
  }
  if (flags & HAS_EXAMPLE_METADATA) {
    const [first, second] = yield* cursor.peek(2);
    if (first !== 0xac || second !== 0xed) throw cursor.damaged("expected the example metadata, a Java object stream");
    yield* visit({ name: "exampleMetaData", kind: "other", reason: "holds Java objects, not numbers" });
  } else {
    yield* cursor.checkAtEnd();
  }
  return { format: "nd4j-dataset" };
}

/** Members that are not sought stay closed, so that damage to one does not keep the others from being read. */
export function* visitZip(zip: Zip, visit: Visit, sought?: ReadonlySet<string>): Reading<FileInfo> {
  let hasStreams = false;
  for (const member of zip.members.values()) {
    yield;
    const name = member.name.replace(/\.npy$/, "");
    const isNpy = name !== member.name;
    const reason = sought?.has(name) === false ? "was not asked for" : isNpy ? undefined : whyUnreadable(member);
    const cursor = reason ? undefined : yield* openMember(zip, member);
    const kind = cursor && (yield* identify(cursor));
    if (cursor && (kind === "npy" || kind === "nd4j")) {
      hasStreams ||= kind === "nd4j";
      // Its checksum covers it all, so a member that is read in part is read to its end.
      if (yield* visitWhole(cursor, yield* OPENERS[kind](cursor, name), visit, false)) yield* cursor.checkAtEnd();
    } else if (cursor && isNpy) {
      cursor.format = ".npy file";
      throw cursor.damaged("expected the signature \\x93NUMPY");
    } else {
      yield* visit({ name, kind: "other", reason: reason ?? "is not an array" });
    }
  }
  return { format: hasStreams ? "nd4j-zip" : "npz" };
}

/** Whether a zip is empty, as an .npz of nothing is, or has a member that is an array. */
export function* holdsArrays(zip: Zip): Reading<boolean> {
  for (const name of zip.members.keys()) if (name.endsWith(".npy")) return true;
  for (const member of zip.members.values()) {
    const kind = whyUnreadable(member) ? undefined : yield* identify(yield* openMember(zip, member));
    if (kind === "npy" || kind === "nd4j") return true;
  }
  return zip.members.size === 0;
}

/** Opens a zip, unless it is one of PyTorch's. */
export function* openPlainZip(cursor: Cursor): Reading<Zip> {
  const zip = yield* openZip(cursor);
  if ([...zip.members.keys()].some((name) => name.endsWith("/data.pkl"))) {
    throw cursor.refused("unsupported", `is a PyTorch checkpoint, which is a pickle; ${PICKLE_ADVICE}`);
  }
  return zip;
}

/** Calls `visit` for everything in a file of arrays. */
export function* visitContents(cursor: Cursor, visit: Visit, sought?: ReadonlySet<string>): Reading<FileInfo> {
  const kind = yield* identify(cursor);
  if (kind === "npy" || kind === "nd4j") return yield* visitSeries(cursor, kind, visit);
  if (kind === "nd4j-dataset") return yield* visitDataSet(cursor, visit);
  if (kind === "safetensors") return { format: kind, metadata: yield* visitSafetensors(cursor, visit) };
  const advice = "for word vectors, use loadVectors()";
  if (kind === "zip") {
    const zip = yield* openPlainZip(cursor);
    if (yield* holdsArrays(zip)) return yield* visitZip(zip, visit, sought);
    throw cursor.refused("format", `is a zip with no .npy file or ND4J stream in it; ${advice}`);
  }
  yield* refuseForeign(cursor);
  const head = yield* cursor.peek(1);
  const found = head.length === 0 ? "it is empty" : `it starts with ${showStart(head)}; ${advice}`;
  throw cursor.refused("format", `is not a .npy, .npz, ND4J or safetensors file: ${found}`);
}
