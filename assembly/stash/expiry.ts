// The entries that expire, as a pairing heap with the soonest at its root. Its links lie in the entries, so it never
// allocates. A heap is the address of its root, or zero if it is empty.
import { entryAt } from "./table";

/** Joins two heaps that are not empty, and have no siblings. */
function meld(one: usize, other: usize): usize {
  const isFirst = entryAt(one).expiresAt <= entryAt(other).expiresAt;
  const root = isFirst ? one : other;
  const child = isFirst ? other : one;
  const older = entryAt(root).child;
  entryAt(child).sibling = older;
  entryAt(child).previous = root;
  if (older) entryAt(older).previous = child;
  entryAt(root).child = child;
  return root;
}

/** Joins a list of siblings: in pairs from the left, then from the right. That keeps a removal logarithmic on average. */
function meldSiblings(first: usize): usize {
  let pairs: usize = 0;
  while (first) {
    const second = entryAt(first).sibling;
    const rest = second ? entryAt(second).sibling : 0;
    const pair = second ? meld(first, second) : first;
    entryAt(pair).sibling = pairs;
    pairs = pair;
    first = rest;
  }
  let root: usize = 0;
  while (pairs) {
    const rest = entryAt(pairs).sibling;
    root = root ? meld(root, pairs) : pairs;
    pairs = rest;
  }
  return root;
}

/** Gives the new root. */
export function withEntry(root: usize, entry: usize): usize {
  entryAt(entry).child = 0;
  return root ? meld(root, entry) : entry;
}

/** Gives the new root. A root's `previous` and `sibling` mean nothing. */
export function withoutEntry(root: usize, address: usize): usize {
  const entry = entryAt(address);
  const children = meldSiblings(entry.child);
  if (address === root) return children;
  const previous = entryAt(entry.previous);
  if (previous.child === address) previous.child = entry.sibling;
  else previous.sibling = entry.sibling;
  if (entry.sibling) entryAt(entry.sibling).previous = entry.previous;
  return children ? meld(root, children) : root;
}
