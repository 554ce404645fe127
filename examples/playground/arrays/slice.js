// Reads a slice as it is written between NumPy's brackets.
playground.readSlice = (() => {
  const { showShape } = playground.format;
  const INDEX = /^[-+]?\d+$/;
  const RANGE = /^([-+]?\d+)?:([-+]?\d+)?(?::([-+]?\d+)?)?$/;

  /** One part for each axis, with ":" for those that "..." or the end stands for. */
  function partsOf(text, ndim) {
    const inside = text.trim().replace(/^\[([^[\]]*)]$/, "$1");
    const tight = inside.replace("…", "...").replaceAll(/\s*([,:])\s*/g, "$1");
    const parts = tight.trim().split(",");
    if (parts.at(-1) === "") parts.pop();
    const gap = parts.includes("...") ? parts.indexOf("...") : parts.length;
    const given = parts.toSpliced(gap, 1);
    return given.toSpliced(gap, 0, ...Array(Math.max(ndim - given.length, 0)).fill(":"));
  }

  function readPart(part, axis, extent, refuse) {
    const fromStart = (index) => (index < 0 ? index + extent : index);
    if (INDEX.test(part)) {
      const index = fromStart(Number(part));
      if (index >= 0 && index < extent) return { spec: index, first: index, step: 1 };
      refuse(`There is no index ${part} on axis ${axis}, whose length is ${extent}.`);
    }
    const [isRange, start, , step = "1"] = RANGE.exec(part) ?? [];
    if (!isRange || Number(step) === 0)
      refuse(`“${part}” is neither an index, such as 0, nor a range, such as 10:20 or ::2.`);
    const first = start === undefined ? (step > 0 ? 0 : extent - 1) : fromStart(Number(start));
    return { spec: part, first: Math.min(Math.max(first, 0), extent - 1), step: Number(step) };
  }

  /**
   * For each axis of `shape`: its `spec` for `slice`, and the `first` index and the `step` that this takes. It calls
   * `refuse` with what is wrong.
   */
  return function readSlice(text, shape, refuse) {
    const parts = partsOf(text, shape.length);
    if (parts.length > shape.length) refuse(`The slice has more parts than the shape ${showShape(shape)} has axes.`);
    return parts.map((part, axis) => readPart(part, axis, shape[axis], refuse));
  };
})();
