import { checkOptions } from "../checks.js";
import { NdError } from "../errors.js";
import { Graph } from "../graph/graph.js";
import { blame } from "../graph/node.js";
import { nameOf, type Source } from "../io/source.js";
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

/** Reads an ONNX model into a graph, with constants folded, layers fused and weights packed. */
export async function loadOnnx(source: Source, options: OnnxOptions = {}): Promise<Graph> {
  const externalData = checkExternalData(checkOptions("loadOnnx", options, ["externalData"]).externalData);
  try {
    const model = decodeModel(await readModelFile(source, MAX_MODEL_BYTES));
    const missing = unsupportedIn(model);
    if (missing.length > 0) throw new NdError("unsupported", `it needs what is not supported: ${missing.join("; ")}`);
    await attachExternalData(model, source, externalData);
    return scope(() => {
      const graph = new Graph();
      convert(model, graph.definitionFor("loadOnnx"));
      return graph;
    });
  } catch (cause) {
    throw blame(`loadOnnx: ${nameOf(source)}`, cause);
  }
}
