// Reductions.
export {};
