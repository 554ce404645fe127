// The twiddle tables of recent transforms. They are kept in JavaScript's heap and copied in for each call, which costs a
// fraction of one line's transform; in linear memory they would count as used, and split the free space.
import { fourier } from "../../../build/modules/fourier.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";

const MAX_KEPT_BYTES = 2 ** 24;
const MAX_KEPT_TABLES = 64;

/** The least recently used come first. */
const kept = new Map<number, Uint8Array>();
let keptBytes = 0;

function keep(key: number, tables: Uint8Array): void {
  kept.set(key, tables);
  keptBytes += tables.length;
  for (const [oldest, { length }] of kept) {
    if (keptBytes <= MAX_KEPT_BYTES && kept.size <= MAX_KEPT_TABLES) return;
    kept.delete(oldest);
    keptBytes -= length;
  }
}

/** Lends `use` the address of the tables for `length` points in the float `type`. `isReal` is for a real signal. */
export function withTables(length: number, isReal: boolean, type: TypeInfo, use: (address: number) => void): void {
  const isDouble = type === TYPES.float64;
  const key = length * 4 + Number(isReal) * 2 + Number(isDouble);
  const known = kept.get(key);
  const bytes = known?.length ?? kernelsOf(fourier).tableBytes(length, isReal, isDouble);
  withTemporary(TYPES.uint8, packedLayout([bytes]), ({ address }) => {
    const memory = () => engine().elements(TYPES.uint8, address, bytes) as Uint8Array;
    if (known) {
      memory().set(known);
      kept.delete(key);
      kept.set(key, known);
    } else {
      kernelsOf(fourier).fillTables(length, isReal, isDouble, address);
      if (bytes <= MAX_KEPT_BYTES / 2) keep(key, memory().slice());
    }
    use(address);
  });
}
