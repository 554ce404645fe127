// The entry point "ndwasm/ort".
export {};
