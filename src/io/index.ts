// The public names of this folder.
export type { Source } from "./source.js";
