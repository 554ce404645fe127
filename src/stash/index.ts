// The stash, and the sharing of memory that lets other threads reach it.
export { attach, share, type Ticket } from "../runtime/sharing.js";
export type { StashKey } from "./keys.js";
export { Stash, type StashOptions, stash, stashExists } from "./stash.js";
