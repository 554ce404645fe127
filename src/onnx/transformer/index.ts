import type { Family } from "../passes/draft.js";

export const family: Family = { operators: {}, passes: [] };
