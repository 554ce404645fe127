// Random fills.
export {};
