// Seeded inputs that any library can take: `{ values, shape }`, with the values in a typed array.

/** A function that draws inputs, uniformly from `low` up to `high`. An integer type rounds towards zero. */
export function seededInputs() {
  let state = 1;
  return (Type, shape, low = -1, high = 1) => {
    const values = new Type(shape.reduce((size, extent) => size * extent));
    for (let index = 0; index < values.length; index++) {
      state = (state * 48271) % 2147483647;
      values[index] = low + ((high - low) * state) / 2 ** 31;
    }
    return { values, shape };
  };
}
