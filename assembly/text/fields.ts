/** A view of 32-bit words that an enum in abi/text.ts lists. */
@unmanaged
export class Fields {
  @inline get(field: u32): u32 {
    return load<u32>(changetype<usize>(this) + field * 4);
  }

  @inline set(field: u32, value: u32): void {
    store<u32>(changetype<usize>(this) + field * 4, value);
  }

  @inline add(field: u32, value: u32): void {
    this.set(field, this.get(field) + value);
  }
}
