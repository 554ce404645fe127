// Who still waits for what.
import { checkNoMore } from "../checks.js";
import { NdError, show } from "../errors.js";
import { NDArray } from "../ndarray/ndarray.js";

/**
 * Tracks items that wait for dependencies, and hands each out once all of its own are satisfied. Items and
 * dependencies are any values, compared by identity. A session uses it to find each intermediate's last reader.
 */
export class DependencyTracker<Item = unknown, Dependency = unknown> {
  /** For each item not yet handed out, the dependencies and the views that hold it. */
  private readonly holds = new Map<Item, { dependencies: Set<Dependency>; views: Set<Item> }>();
  private readonly waiters = new Map<Dependency, Item[]>();
  private readonly bases = new Map<Item, Item>();
  private readonly satisfied = new Set<Dependency>();
  private readonly free = new Set<Item>();

  constructor(...extra: []) {
    checkNoMore("DependencyTracker", extra);
  }

  /** The number of items that have not been handed out. */
  get size(): number {
    return this.holds.size;
  }

  /** Tracks `item`, which waits for `dependencies` besides any that it has. Satisfied ones do not hold it. */
  add(item: Item, dependencies: Iterable<Dependency> = [], ...extra: []): void {
    checkNoMore("add", extra);
    // An array can be iterated too, but nobody could satisfy the fresh views of its rows.
    if (!(Symbol.iterator in Object(dependencies)) || dependencies instanceof NDArray) {
      throw new NdError("argument", `add: the dependencies must be a list, got ${show(dependencies)}`);
    }
    const holds = this.holds.get(item) ?? { dependencies: new Set(), views: new Set() };
    this.holds.set(item, holds);
    for (const dependency of dependencies) {
      if (this.satisfied.has(dependency) || holds.dependencies.has(dependency)) continue;
      holds.dependencies.add(dependency);
      const waiters = this.waiters.get(dependency);
      if (waiters) waiters.push(item);
      else this.waiters.set(dependency, [item]);
    }
    this.review(item);
  }

  /** Tracks both, and keeps `base` from being handed out before `view`. A view has one base. */
  addView(view: Item, base: Item, ...extra: []): void {
    checkNoMore("addView", extra);
    if (this.bases.has(view)) throw new NdError("argument", `addView: ${show(view)} is already a view`);
    // Only an item that already has views can be the base's own base.
    let root = base;
    while (this.holds.get(view)?.views.size && this.bases.has(root)) root = this.bases.get(root) as Item;
    if (root === view) throw new NdError("argument", `addView: ${show(view)} would be a view of itself`);
    this.add(view);
    this.add(base);
    this.bases.set(view, base);
    this.holds.get(base)?.views.add(view);
    this.review(base);
  }

  /** Satisfies `dependency` for the items that wait for it now, and for any added later. */
  markSatisfied(dependency: Dependency, ...extra: []): void {
    checkNoMore("markSatisfied", extra);
    this.satisfied.add(dependency);
    for (const item of this.waiters.get(dependency) ?? []) {
      this.holds.get(item)?.dependencies.delete(dependency);
      this.review(item);
    }
    this.waiters.delete(dependency);
  }

  /** Whether `dependency` has been marked as satisfied. */
  isSatisfied(dependency: Dependency, ...extra: []): boolean {
    checkNoMore("isSatisfied", extra);
    return this.satisfied.has(dependency);
  }

  /** The dependencies that `item` still waits for. */
  waitingFor(item: Item, ...extra: []): Dependency[] {
    checkNoMore("waitingFor", extra);
    return [...(this.holds.get(item)?.dependencies ?? [])];
  }

  /** Hands out the items that nothing holds any longer, views before their bases, and forgets them. */
  takeFree(...extra: []): Item[] {
    checkNoMore("takeFree", extra);
    // A set's iterator also visits the bases that are freed on the way.
    for (const item of this.free) {
      this.holds.delete(item);
      if (!this.bases.has(item)) continue;
      const base = this.bases.get(item) as Item;
      this.bases.delete(item);
      this.holds.get(base)?.views.delete(item);
      this.review(base);
    }
    const taken = [...this.free];
    if (taken.length > 0) this.free.clear();
    return taken;
  }

  /** Forgets every item, and that anything was satisfied. */
  clear(...extra: []): void {
    checkNoMore("clear", extra);
    for (const table of [this.holds, this.waiters, this.bases, this.satisfied, this.free]) table.clear();
  }

  private review(item: Item): void {
    const holds = this.holds.get(item);
    if (holds?.dependencies.size === 0 && holds.views.size === 0) this.free.add(item);
    else this.free.delete(item);
  }
}
