// Everything that is fuzzed, by name. Each function sets up a target; campaign.ts says what that is.

import { calls } from "./calls/sequence.js";
import * as arrays from "./readers/arrays.js";
import * as cluster from "./readers/cluster.js";
import { csv } from "./readers/csv.js";
import * as embeddings from "./readers/embeddings.js";
import { onnx } from "./readers/onnx.js";
import { vectorIndex } from "./readers/search.js";

export const READERS = { ...arrays, ...cluster, csv, ...embeddings, onnx, vectorIndex };
export const TARGETS = { ...READERS, calls };
