// Tells the typed arrays that `data` has lent, and any part of them, from those that have a buffer of their own.

/** Each growth gives the memory a new buffer, so the present one is not enough. */
const lentBuffers = /* @__PURE__ */ new WeakSet<ArrayBufferLike>();

export function recordLoan(view: ArrayBufferView): void {
  lentBuffers.add(view.buffer);
}

export function isLinearMemory(buffer: ArrayBufferLike): boolean {
  return lentBuffers.has(buffer);
}
