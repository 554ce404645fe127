// Kernels on rows walk them a column at a time: a whole vector, or in a row's tail one element and zeros.

// @inline
export function loadColumn<T>(at: usize, isWhole: bool): v128 {
  return isWhole ? v128.load(at) : v128.load_zero<T>(at);
}

// @inline
export function storeColumn<T>(at: usize, value: v128, isWhole: bool): void {
  if (isWhole) v128.store(at, value);
  else v128.store_lane<T>(at, value, 0);
}

// @inline
export function addToColumn<T>(at: usize, value: v128, isWhole: bool): void {
  storeColumn<T>(at, v128.add<T>(loadColumn<T>(at, isWhole), value), isWhole);
}
