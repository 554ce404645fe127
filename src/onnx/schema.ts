// The parts of ONNX's messages that are read, with the field numbers of its specification.
import { NdError } from "../errors.js";
import { overLimit } from "../io/limits.js";
import { decodeMessage, type Integer, type Schema } from "./protobuf.js";
import type { Span } from "./span.js";

export interface TensorProto {
  dims?: Integer[];
  dataType?: Integer;
  /** The typed fields, of which a tensor uses one at most. */
  fixedData?: Uint8Array[];
  varintData?: Uint8Array[];
  name?: string;
  rawData?: Span;
  externalData?: { key?: string; value?: string }[];
  dataLocation?: Integer;
}

export interface AttributeProto {
  name?: string;
  type?: Integer;
  float?: number;
  integer?: Integer;
  string?: string;
  tensor?: TensorProto;
  graph?: GraphProto;
  floats?: number[];
  integers?: Integer[];
  strings?: string[];
  /** In a function: the attribute of the call that it stands for. */
  reference?: string;
}

export interface NodeProto {
  inputs?: string[];
  outputs?: string[];
  name?: string;
  opType?: string;
  attributes?: AttributeProto[];
  domain?: string;
  overload?: string;
  /** Not in the file: that of the function that it came from. */
  opset?: number;
}

interface TensorType {
  dataType?: Integer;
  shape?: { dims?: { extent?: Integer; name?: string }[] };
}

/** It may be empty, as it often is in a subgraph. `other` is a map or a sparse tensor. */
interface TypeProto {
  tensor?: TensorType;
  sequence?: { element?: TypeProto };
  optional?: { element?: TypeProto };
  other?: Uint8Array;
}

export interface ValueInfoProto {
  name?: string;
  type?: TypeProto;
}

export interface GraphProto {
  nodes?: NodeProto[];
  initializers?: TensorProto[];
  inputs?: ValueInfoProto[];
  outputs?: ValueInfoProto[];
  sparseInitializers?: Uint8Array[];
}

type Opsets = { domain?: string; version?: Integer }[];

export interface FunctionProto {
  name?: string;
  domain?: string;
  overload?: string;
  inputs?: string[];
  outputs?: string[];
  /** The attributes that a call may leave out. */
  defaults?: AttributeProto[];
  nodes?: NodeProto[];
  opsets?: Opsets;
}

export interface ModelProto {
  producerName?: string;
  producerVersion?: string;
  graph: GraphProto;
  opsets: Opsets;
  functions?: FunctionProto[];
}

/** Protobuf's own limit. A larger model keeps its weights in external files. */
export const MAX_MODEL_BYTES = 2 ** 31;

const LIST = true;

const ENTRY: Schema = { 1: ["key", "string"], 2: ["value", "string"] };

export const TENSOR: Schema = {
  1: ["dims", "integer", LIST],
  2: ["dataType", "integer"],
  4: ["fixedData", "raw32", LIST],
  5: ["varintData", "rawVarint", LIST],
  7: ["varintData", "rawVarint", LIST],
  8: ["name", "string"],
  9: ["rawData", "span"],
  10: ["fixedData", "raw64", LIST],
  11: ["varintData", "rawVarint", LIST],
  13: ["externalData", () => ENTRY, LIST],
  14: ["dataLocation", "integer"],
};

const ATTRIBUTE: Schema = {
  1: ["name", "string"],
  2: ["float", "float"],
  3: ["integer", "integer"],
  4: ["string", "string"],
  5: ["tensor", () => TENSOR],
  6: ["graph", () => GRAPH],
  7: ["floats", "float", LIST],
  8: ["integers", "integer", LIST],
  9: ["strings", "string", LIST],
  20: ["type", "integer"],
  21: ["reference", "string"],
};

const NODE: Schema = {
  1: ["inputs", "string", LIST],
  2: ["outputs", "string", LIST],
  3: ["name", "string"],
  4: ["opType", "string"],
  5: ["attributes", () => ATTRIBUTE, LIST],
  7: ["domain", "string"],
  8: ["overload", "string"],
};

const DIMENSION: Schema = { 1: ["extent", "integer"], 2: ["name", "string"] };
const SHAPE: Schema = { 1: ["dims", () => DIMENSION, LIST] };
const TENSOR_TYPE: Schema = { 1: ["dataType", "integer"], 2: ["shape", () => SHAPE] };
const CONTAINER: Schema = { 1: ["element", () => TYPE] };
const TYPE: Schema = {
  1: ["tensor", () => TENSOR_TYPE],
  4: ["sequence", () => CONTAINER],
  5: ["other", "bytes"],
  8: ["other", "bytes"],
  9: ["optional", () => CONTAINER],
};
const VALUE_INFO: Schema = { 1: ["name", "string"], 2: ["type", () => TYPE] };

const GRAPH: Schema = {
  1: ["nodes", () => NODE, LIST],
  5: ["initializers", () => TENSOR, LIST],
  11: ["inputs", () => VALUE_INFO, LIST],
  12: ["outputs", () => VALUE_INFO, LIST],
  15: ["sparseInitializers", "bytes", LIST],
};

const OPSET: Schema = { 1: ["domain", "string"], 2: ["version", "integer"] };

const FUNCTION: Schema = {
  1: ["name", "string"],
  4: ["inputs", "string", LIST],
  5: ["outputs", "string", LIST],
  7: ["nodes", () => NODE, LIST],
  9: ["opsets", () => OPSET, LIST],
  10: ["domain", "string"],
  11: ["defaults", () => ATTRIBUTE, LIST],
  13: ["overload", "string"],
};

const MODEL: Schema = {
  2: ["producerName", "string"],
  3: ["producerVersion", "string"],
  7: ["graph", () => GRAPH],
  8: ["opsets", () => OPSET, LIST],
  25: ["functions", () => FUNCTION, LIST],
};

/** Protobuf has no signature, but a model starts with its small IR version and then the tag of another of its fields. */
export function looksLikeModel([tag, version, nextTag]: Uint8Array): boolean {
  return tag === 0x08 && version < 0x20 && [0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42].includes(nextTag);
}

export function decodeModel(bytes: Uint8Array | Span): ModelProto {
  if (bytes.length > MAX_MODEL_BYTES) throw new NdError("limit", `it is ${overLimit(bytes.length, MAX_MODEL_BYTES)}`);
  const model = decodeMessage(bytes, MODEL) as Partial<ModelProto>;
  if (model.graph === undefined || model.opsets === undefined) {
    throw new NdError("format", `it is not a whole ONNX model: it has no ${model.graph ? "opset" : "graph"}`);
  }
  return model as ModelProto;
}

function isStandardDomain(domain = ""): boolean {
  return domain === "" || domain === "ai.onnx";
}

export function fullTypeOf({ domain, opType = "" }: NodeProto): string {
  return isStandardDomain(domain) ? opType : `${domain}.${opType}`;
}

/** Optional outputs that are not wanted have empty names, and do not count at the end, unless the number matters. */
export function outputCountOf({ opType = "", outputs = [] }: NodeProto): number {
  const countsAll = ["Split", "If", "Loop", "Scan", "SequenceMap"].includes(opType);
  return countsAll ? outputs.length : outputs.findLastIndex(Boolean) + 1;
}

/** The type inside any optional and sequence. */
function innerTypeOf({ type }: ValueInfoProto): TypeProto | undefined {
  const present = type?.optional?.element ?? type;
  return present?.sequence?.element ?? present;
}

export function tensorTypeOf(info: ValueInfoProto): TensorType | undefined {
  return innerTypeOf(info)?.tensor;
}

export function containersOf({ type }: ValueInfoProto): { isSequence?: true; isOptional?: true } {
  const { sequence } = type?.optional?.element ?? type ?? {};
  return { ...(sequence && { isSequence: true }), ...(type?.optional && { isOptional: true }) };
}

/** Whether it is more than a tensor, in at most a sequence, in at most an optional. */
export function hasOtherContainer(info: ValueInfoProto): boolean {
  const { other, sequence, optional } = innerTypeOf(info) ?? {};
  return Boolean(other ?? sequence ?? optional);
}

/** The version of the standard operators that a model uses: the highest, if it lists several. */
export function opsetOf({ opsets = [] }: ModelProto | FunctionProto): number {
  const standard = opsets.filter(({ domain }) => isStandardDomain(domain));
  return standard.reduce((highest, { version = 0 }) => Math.max(highest, Number(version)), 0);
}

/** Older models list their weights among their inputs too. */
export function fedInputsOf({ inputs = [], initializers = [] }: GraphProto): ValueInfoProto[] {
  const weights = new Set(initializers.map(({ name }) => name));
  return inputs.filter(({ name }) => !weights.has(name));
}

export function subgraphsOf({ attributes = [] }: NodeProto): GraphProto[] {
  return attributes.flatMap(({ graph }) => graph ?? []);
}

/** A graph and all those inside it. */
export function graphsIn(graph: GraphProto): GraphProto[] {
  return [graph, ...(graph.nodes ?? []).flatMap(subgraphsOf).flatMap(graphsIn)];
}

/** The initializers and the tensors in attributes, of a graph and all those inside it. */
export function tensorsIn(graph: GraphProto): TensorProto[] {
  return graphsIn(graph).flatMap(({ initializers = [], nodes = [] }) =>
    initializers.concat(nodes.flatMap(({ attributes = [] }) => attributes.flatMap(({ tensor }) => tensor ?? []))),
  );
}
