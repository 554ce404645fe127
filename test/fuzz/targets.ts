// Everything that is fuzzed, by name. Each function sets up a target; campaign.ts says what that is.

import { calls } from "./calls/sequence.js";
import * as arrays from "./readers/arrays.js";
import * as cluster from "./readers/cluster.js";
import * as csv from "./readers/csv.js";
import * as embeddings from "./readers/embeddings.js";
import * as gzip from "./readers/gzip.js";
import * as notation from "./readers/notation.js";
import * as onnx from "./readers/onnx.js";
import * as search from "./readers/search.js";

export const READERS = { ...arrays, ...cluster, ...csv, ...embeddings, ...gzip, ...notation, ...onnx, ...search };
export const TARGETS = { ...READERS, calls };
