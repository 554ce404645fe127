// Arrays and averaging proxies as they travel in a ticket.
import { Lease } from "../averaging/lease.js";
import { AveragingProxy } from "../averaging/proxy.js";
import { type DType, TYPES } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { Layout, type Order } from "../layout/layout.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { accept, isBorrowed, type Offer, offerOf } from "./offers.js";

interface SharedArray {
  readonly block: Offer;
  /** The address of the first element. */
  readonly start: number;
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly order: Order;
  readonly isReadOnly: boolean;
}

interface SharedProxy {
  readonly record: Offer;
  readonly table: SharedArray;
  readonly keys: number;
  readonly locks: Int32Array;
}

export type SharedObject = SharedArray | SharedProxy;

function shareArray(array: NDArray): SharedArray {
  const { allocation, address, dtype, layout, isReadOnly } = checkArray("share: the array", array);
  if (allocation instanceof Lease) {
    throw new NdError("argument", "share: a key's copy of a row lasts only until the collapse; share its proxy");
  }
  if (isBorrowed(allocation)) {
    throw new NdError("argument", "share: this array's memory goes back to a buffer cache; share a copy()");
  }
  const { shape, strides, order } = layout;
  return {
    block: offerOf(allocation),
    start: address,
    dtype,
    shape: [...shape],
    strides: [...strides],
    order,
    isReadOnly,
  };
}

function attachArray({ block, start, dtype, shape, strides, order, isReadOnly }: SharedArray, what: string): NDArray {
  const layout = new Layout([...shape], [...strides], order);
  return new NDArray(accept(block, what), start, TYPES[dtype], layout, isReadOnly ? "read-only" : "view");
}

export function shareObject(value: unknown): SharedObject {
  if (value instanceof NDArray) return shareArray(value);
  if (!(value instanceof AveragingProxy)) {
    throw new NdError("argument", `share: expected an array, an averaging proxy or nothing, got ${show(value)}`);
  }
  value.checkLive();
  return {
    table: shareArray(value.table),
    record: offerOf(value.record),
    keys: value.keys,
    locks: value.locks.share(),
  };
}

export function attachObject(shared: SharedObject): NDArray | AveragingProxy {
  if ("block" in shared) return attachArray(shared, "the array");
  const table = attachArray(shared.table, "the averaging proxy's table");
  try {
    return AveragingProxy.over(table, accept(shared.record, "the averaging proxy"), shared.keys, shared.locks);
  } catch (error) {
    table.dispose();
    throw error;
  }
}
