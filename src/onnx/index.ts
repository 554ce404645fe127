// The entry point "ndwasm/onnx".
export {};
