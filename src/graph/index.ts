// The public names of this folder.
export {};
