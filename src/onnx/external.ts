// Weights in files beside the model.
import { host } from "#host";
import { isRecord } from "../checks.js";
import { NdError, show } from "../errors.js";
import { blame } from "../graph/node.js";
import { MAX_ARRAY_BYTES } from "../io/limits.js";
import type { Source } from "../io/source.js";
import type { OpenFiles } from "./bytes.js";
import { type ModelProto, type TensorProto, tensorsIn } from "./schema.js";
import { partOf, type Span, spanOfBytes } from "./span.js";
import { byteLengthOf } from "./tensor.js";

/** Sources by the locations that a model gives for them. */
export type ExternalData = Readonly<Record<string, Source>> | ReadonlyMap<string, Source>;

interface ExternalFile {
  source: Source;
  bytes: Span;
}

type Opener = (source: Source) => Promise<ExternalFile>;

const IN_EXTERNAL_FILE = 1;

/** @internal */
export function checkExternalData(given: ExternalData = {}): ReadonlyMap<string, Source> {
  if (given instanceof Map) return new Map(given);
  if (isRecord(given)) return new Map(Object.entries(given));
  throw new NdError("argument", `loadOnnx: externalData must be an object or a Map of sources, got ${show(given)}`);
}

function outsideError(): NdError {
  return new NdError("format", "it lies outside the model's folder; if that is intended, give it in externalData");
}

/** The names that lead from the model's folder to a file. Any system's way of leaving it is refused on all. */
function segmentsOf(location: string): string[] {
  if (/^([\\/]|[a-z][a-z\d+.-]*:)/i.test(location)) throw outsideError();
  const segments: string[] = [];
  for (const segment of location.split(/[\\/]/)) {
    if (segment === "..") {
      if (segments.pop() === undefined) throw outsideError();
    } else if (segment !== "" && segment !== ".") {
      segments.push(segment);
    }
  }
  return segments;
}

async function sourceBeside(model: Source, location: string): Promise<Source> {
  const segments = segmentsOf(location);
  const address = typeof model === "string" || model instanceof URL ? String(model) : undefined;
  if (address === undefined || /^(blob|data):/i.test(address)) {
    throw new NdError("argument", "the model was not given by a path or URL, so give this file in externalData");
  }
  if (/^https?:/i.test(address)) return new URL(segments.map(encodeURIComponent).join("/"), address);
  const path = await host.pathBeside(/^file:\/\//i.test(address) ? new URL(address) : address, segments);
  if (path === undefined) throw outsideError();
  return path;
}

/** Looks beside each of the model's addresses in turn. */
async function readBeside([home, ...others]: readonly Source[], location: string, open: Opener): Promise<ExternalFile> {
  try {
    return await open(await sourceBeside(home, location));
  } catch (error) {
    if (others.length === 0 || !(error instanceof NdError && error.code === "io")) throw error;
    return readBeside(others, location, open).catch((next) => {
      throw next instanceof NdError && next.code === "io"
        ? new NdError("io", `${error.message}; ${next.message}`, { cause: error })
        : next;
    });
  }
}

function entryOf({ externalData = [] }: TensorProto, name: string): string | undefined {
  return externalData.findLast(({ key }) => key === name)?.value;
}

function rangeOf(tensor: TensorProto, file: Span): Span {
  const [offset, length] = [entryOf(tensor, "offset") ?? "0", entryOf(tensor, "length") ?? `${byteLengthOf(tensor)}`];
  const end = Number(offset) + Number(length);
  if (/^\d+$/.test(offset) && /^\d+$/.test(length) && end <= file.length)
    return partOf(file, Number(offset), Number(length));
  const claim = `the tensor ${show(tensor.name ?? "")} has length ${show(length)} at offset ${show(offset)}`;
  throw new NdError("format", `it has ${file.length} bytes, but ${claim}`);
}

/** @internal Gives each tensor that is stored outside the model its bytes, and returns where they came from. */
export async function attachExternalData(
  model: ModelProto,
  homes: readonly Source[],
  given: ReadonlyMap<string, Source>,
  openFiles: OpenFiles,
): Promise<Source[]> {
  const files = new Map<string, ExternalFile>();
  let bytesLeft = MAX_ARRAY_BYTES;
  const open: Opener = async (source) => {
    const opened = await openFiles.open(source, bytesLeft);
    return { source, bytes: ArrayBuffer.isView(opened) ? spanOfBytes(opened) : opened };
  };
  for (const tensor of tensorsIn(model.graph)) {
    if (tensor.dataLocation !== IN_EXTERNAL_FILE) continue;
    const location = entryOf(tensor, "location");
    if (!location) throw new NdError("format", `the external tensor ${show(tensor.name ?? "")} has no location`);
    try {
      let file = files.get(location);
      if (file === undefined) {
        const source = given.get(location);
        file = await (source === undefined ? readBeside(homes, location, open) : open(source));
        bytesLeft -= file.bytes.length;
        files.set(location, file);
      }
      tensor.rawData = rangeOf(tensor, file.bytes);
    } catch (cause) {
      throw blame(`the external data ${show(location)}`, cause);
    }
  }
  return [...files.values()].map(({ source }) => source);
}
