// The public names of this folder.
export type { PendingWrites } from "./pending.js";
export { AveragingProxy, type CollapseOptions } from "./proxy.js";
