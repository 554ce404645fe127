// Elementwise kernels.
export {};
