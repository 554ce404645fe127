// Counts, sizes, types and values as text.
playground.format = (() => {
  const MOST_LISTED = 8;
  const FLOAT32_DIGITS = 9;

  const showInteger = (integer) => integer.toLocaleString("en");
  const showCount = (count, noun) => `${showInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
  const showBytes = (bytes) =>
    bytes < 1e6 ? `${Math.ceil(bytes / 1e3)}\u00a0kB` : `${(bytes / 1e6).toFixed(1)}\u00a0MB`;
  const showRounded = (value, digits) => String(Number(value.toPrecision(digits)));
  const showTime = (ms) => (ms < 1000 ? `${showRounded(ms, 3)}\u00a0ms` : `${showRounded(ms / 1000, 3)}\u00a0s`);
  const showShape = (shape) => `[${shape.map((extent) => extent ?? "?").join(", ")}]`;
  const showType = ({ dtype = "any type", shape }) => `${dtype} ${shape ? showShape(shape) : "of any shape"}`;

  /** As in “a”, “b”, and “c”. A long list is cut short. */
  function showNames(names) {
    const shown = names.slice(0, MOST_LISTED).map((name) => `“${name}”`);
    if (names.length > MOST_LISTED) shown.push(`${showInteger(names.length - MOST_LISTED)} more`);
    return new Intl.ListFormat("en").format(shown);
  }

  /** Shortens what may be of any length, such as a cell of a table. */
  const shorten = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

  /** Five digits, or more among values that lie within a `spread` far smaller than they are, as timestamps do. */
  function showWithin(value, spread) {
    const sharedDigits = Math.ceil(Math.log10(Math.abs(value) / spread)) || 0;
    // Zeros in place of whole digits would read as exact.
    const wholeDigits = Math.abs(value) < 1e16 ? Math.abs(value).toFixed().length : 0;
    return showRounded(value, Math.min(Math.max(5, 5 + sharedDigits, wholeDigits), 16));
  }

  /** An element of an array, in the fewest digits that tell it from every other value of its dtype. */
  function showElement(value, dtype) {
    if (typeof value === "object") {
      const [re, im] = [value.re, Math.abs(value.im)].map((part) => showElement(part, dtype));
      return `${re}${value.im < 0 ? "-" : "+"}${im}j`;
    }
    if (!["float16", "float32", "complex64"].includes(dtype)) return String(value);
    let digits = 1;
    while (digits < FLOAT32_DIGITS && Math.fround(showRounded(value, digits)) !== value) digits++;
    return showRounded(value, digits);
  }

  return {
    showInteger,
    showCount,
    showBytes,
    showRounded,
    showWithin,
    showTime,
    showShape,
    showType,
    showNames,
    showElement,
    shorten,
  };
})();
