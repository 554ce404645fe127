// The entry point "ndwasm/search".
export {};
