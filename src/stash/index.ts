// The public names of this folder.
export type { StashKey } from "./keys.js";
export type { StashOptions } from "./limits.js";
export { type PutOptions, Stash, type StashStats, stash, stashExists } from "./stash.js";
