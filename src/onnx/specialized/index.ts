// The standard operators that most networks do without.
import type { Family } from "../passes/draft.js";
import { arrangingOperators } from "./arranging.js";
import { bitCast } from "./bit-cast.js";
import { lossOperators } from "./losses.js";
import { mathsOperators } from "./maths.js";
import { neighbourhoodOperators } from "./neighbourhoods.js";
import { tfIdfVectorizer } from "./ngrams.js";
import { recurrentOperators } from "./recurrent.js";
import { signalOperators } from "./signal.js";
import { visionOperators } from "./vision.js";

export const family: Family = {
  operators: {
    ...arrangingOperators(),
    ...lossOperators(),
    ...mathsOperators(),
    ...neighbourhoodOperators(),
    ...recurrentOperators(),
    ...signalOperators(),
    ...visionOperators(),
    BitCast: bitCast(),
    TfIdfVectorizer: tfIdfVectorizer(),
  },
  passes: [],
};
