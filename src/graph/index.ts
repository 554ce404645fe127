// The public names of this folder.
export { BufferCache, type CacheOptions, type CacheStats } from "./buffer-cache.js";
export { DependencyTracker } from "./dependency-tracker.js";
export { Graph, type GraphOps, type GraphValue, type InputOptions } from "./graph.js";
export type { ProfileRow } from "./profile.js";
export type { RunnableGraph } from "./runnable.js";
export type { SessionStats } from "./runner.js";
export { type AsyncRunOptions, type ProfileOptions, type RunOptions, Session, type SessionOptions } from "./session.js";
export type { Dimension, Feeds, Port, RunValue } from "./signature.js";
