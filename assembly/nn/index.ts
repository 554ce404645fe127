// The layers of neural networks.
export {};
