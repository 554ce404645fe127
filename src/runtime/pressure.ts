// Makes the garbage collector feel linear memory, which it cannot see.
//
// Engines start a collection when the bytes in `ArrayBuffer`s have grown. So linear memory that only a collection can
// free is matched by a buffer of that size, the ballast. Nothing touches it, so it takes no resident memory.

/** Over glibc's largest threshold for `mmap`, under which a buffer may be cut from used pages and cleared. */
const LEAST_BALLAST = 33 << 20;
const MOST_BALLAST = 1 << 30;
/** With this much room, a byte of linear memory counts as one of a buffer. With half of it, as two. */
const AMPLE_ROOM = 2 ** 32;
/** The share of the room that earlier disposals can pay for, so that batches which come and go cause no collections. */
const CREDIT_SHARE = 1 / 16;

/** A buffer that dies young brings on only a minor collection, which runs no finalizer. A registered one lasts. */
let ballast: FinalizationRegistry<undefined> | undefined;
let unmatchedBytes = 0;

/** `bytes` more may be waiting for a collection. The less `room` there is for others like them, the harder they press. */
export function addPressure(bytes: number, room: number): void {
  unmatchedBytes = Math.max(unmatchedBytes, -room * CREDIT_SHARE) + bytes;
  const weight = (unmatchedBytes * AMPLE_ROOM) / Math.max(room, 1);
  if (weight < LEAST_BALLAST) return;
  unmatchedBytes = 0;
  ballast ??= new FinalizationRegistry(() => {});
  try {
    ballast.register(new ArrayBuffer(Math.min(weight, MOST_BALLAST)), undefined);
  } catch {
    // An engine collects all that it can before it refuses a buffer, which serves as well.
  }
}

/** `bytes` were freed with no collection, so a program that disposes its arrays causes few. */
export function relievePressure(bytes: number): void {
  unmatchedBytes -= bytes;
}
