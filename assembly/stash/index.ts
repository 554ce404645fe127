// The stash's tables.
export {};
