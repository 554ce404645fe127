import { checkNoMore, checkOptions } from "../checks.js";
import { NdError } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { blame } from "../graph/node.js";
import { RunnableGraph } from "../graph/runnable.js";
import { nameOf, pinned, request, type Source } from "../io/source.js";
import { scope } from "../ndarray/scope.js";
import { readModelFile } from "./bytes.js";
import { convert } from "./convert.js";
import { attachExternalData, checkExternalData, type ExternalData } from "./external.js";
import { decodeModel, MAX_MODEL_BYTES } from "./schema.js";
import { unsupportedIn } from "./support.js";

/** Options of `loadOnnx`. */
export interface OnnxOptions {
  /**
   * The files that hold the model's weights, by the locations that the model gives for them. Without an entry, a file
   * is looked for in the folder of a model that is given by its path or URL.
   */
  externalData?: ExternalData;
}

/** @internal `externalFiles` are those that weights were read from. */
export async function readOnnx(
  source: Source,
  externalData: ReadonlyMap<string, Source> = new Map(),
): Promise<{ graph: Graph; externalFiles: Source[] }> {
  try {
    const response = await request(source);
    const model = decodeModel(await readModelFile(response ?? source, MAX_MODEL_BYTES));
    const missing = unsupportedIn(model);
    if (missing.length > 0) throw new NdError("unsupported", `it needs what is not supported: ${missing.join("; ")}`);
    // Weights lie beside the version that "latest" leads to, but beside the first address if that leads to a cache.
    const homes = response?.redirected ? [response.url, source] : [source];
    const externalFiles = await attachExternalData(model, homes, externalData);
    const graph = scope(() => {
      const built = new RunnableGraph.Loaded() as Graph;
      convert(model, built.definitionFor("loadOnnx"));
      return built;
    });
    return { graph, externalFiles };
  } catch (cause) {
    throw blame(`loadOnnx: ${nameOf(source)}`, cause);
  }
}

/** Reads an ONNX model into a graph, with constants folded, layers fused and weights packed. */
export async function loadOnnx(source: Source, options: OnnxOptions = {}, ...extra: []): Promise<Graph> {
  checkNoMore("loadOnnx", extra);
  const externalData = checkExternalData(checkOptions("loadOnnx", options, ["externalData"]).externalData);
  return (await readOnnx(pinned(source), externalData)).graph;
}
