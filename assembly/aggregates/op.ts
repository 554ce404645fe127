import { Header } from "../abi/batch";

/** One op of a packed batch: a view of its header. */
@unmanaged
export class Op {
  @inline private part(word: u32): usize {
    return load<usize>(changetype<usize>(this) + word * 4);
  }

  @inline address(argument: u32): usize {
    return load<usize>(this.part(Header.Arguments) + argument * 8);
  }

  @inline proxy(argument: u32): usize {
    return load<usize>(this.part(Header.Arguments) + argument * 8, 4);
  }

  /** Axes are numbered through all the arguments in turn. */
  @inline extent(axis: u32): u32 {
    return load<u32>(this.part(Header.Shapes) + axis * 8);
  }

  @inline stride(axis: u32): isize {
    return load<isize>(this.part(Header.Shapes) + axis * 8, 4);
  }

  @inline integer(position: u32): u32 {
    return load<u32>(this.part(Header.IntArrays) + position * 4);
  }

  @inline index(position: u32): u32 {
    return load<u32>(this.part(Header.Indexes) + position * 4);
  }

  @inline real<T>(position: u32): T {
    return load<T>(this.part(Header.Reals) + position * sizeof<T>());
  }

  @inline setReal<T>(position: u32, value: T): void {
    store<T>(this.part(Header.Reals) + position * sizeof<T>(), value);
  }
}
