// The public names of this folder.
export type { StashKey } from "./keys.js";
export { Stash, type StashOptions, stash, stashExists } from "./stash.js";
