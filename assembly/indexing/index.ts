// Gathers, scatters and masks.
export {};
