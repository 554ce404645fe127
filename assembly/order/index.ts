// Sorting and searching.
export {};
