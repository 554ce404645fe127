// The entry point "ndwasm/cluster".
export {};
