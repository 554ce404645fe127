// One member of an array file. Any slice of it is shown as figures, a picture and a table.
playground.member = (() => {
  const { elements, format, messages, summarize, readSlice, picture } = playground;
  const { byId, html, facts, table } = elements;
  const { showCount, showElement, showType } = format;
  const MOST_ROWS = 50;
  const MOST_COLUMNS = 30;
  const LONGEST_STRING = 200;
  /** An axis of at most this length may be an image's channels, and is too short for one of its sides. */
  const MOST_CHANNELS = 4;

  const form = byId("slice");
  let chosen;

  function fill({ figures, note = "", values = "", hasPicture = false }) {
    byId("member-facts").replaceChildren(...facts(figures));
    byId("picture-figure").hidden = !hasPicture;
    byId("values-note").textContent = note;
    byId("values").replaceChildren(values);
  }

  /** Of the axes of a slice, those to show as `rows` and `columns`, and that of the `channels` if it is an image. */
  function chooseAxes(axes) {
    const long = axes.filter(({ length }) => length > 1);
    const [a, b, c] = long.slice(-3);
    const isChannels = ({ length }) => length === 3 || length === MOST_CHANNELS;
    const areSides = (...sides) => sides.every(({ length }) => length > MOST_CHANNELS);
    if (c && isChannels(c) && areSides(a, b)) return { rows: a, columns: b, channels: c };
    if (c && a.length === 3 && areSides(b, c)) return { rows: b, columns: c, channels: a };
    const [rows, columns] = (long.length >= 2 ? long : axes).slice(-2);
    return { rows, columns };
  }

  /** The slice with only the axes `kept`, in that order, and at the first index of each other axis. */
  function sectionOf(axes, kept) {
    const section = chosen.slice(...axes.map((axis) => (kept.includes(axis) ? axis.spec : axis.first)));
    const inOrder = axes.filter((axis) => kept.includes(axis));
    return section.transpose(kept.map((axis) => inOrder.indexOf(axis)));
  }

  /** A complex number may be wider than a phone, so its line can break before the imaginary part. */
  function cellOf(value, dtype) {
    const text = showElement(value, dtype);
    if (!dtype.startsWith("complex")) return text;
    return html("bdi", {}, ...text.split(/(?<=[^e])(?=[-+])/).map((part) => html("span", {}, part)));
  }

  /** Its headings are the array's own indices, and not the slice's. */
  function valuesTable(matrix, rows, columns) {
    const indexOn = (axis, position) => (axis ? axis.first + position * axis.step : "");
    const values = matrix.slice(`:${MOST_ROWS}`, `:${MOST_COLUMNS}`).toArray();
    const body = values.map((row, at) => [indexOn(rows, at), ...row.map((value) => cellOf(value, matrix.dtype))]);
    return table("Values", ["", ...values[0].map((_, at) => indexOn(columns, at))], body);
  }

  function noteOn(axes, { rows, columns }) {
    const isShown = (axis) => axis === rows || axis === columns;
    const place = axes.map((axis) => (isShown(axis) ? axis.spec : axis.first));
    const parts = [
      axes.some((axis) => !isShown(axis) && axis.length > 1) && `[${place.join(", ")}]`,
      rows?.length > MOST_ROWS && `${MOST_ROWS} of ${showCount(rows.length, "row")}`,
      columns?.length > MOST_COLUMNS && `${MOST_COLUMNS} of ${showCount(columns.length, "column")}`,
    ].filter(Boolean);
    return parts.length > 0 ? `The table has ${parts.join(", ")}. Slice to see others.` : "";
  }

  function refuseSlice(message) {
    throw new messages.Problem(message, { field: form.spec, after: form.parentElement });
  }

  /** Call inside a scope. */
  function showSlice() {
    const axes = readSlice(form.spec.value, chosen.shape, refuseSlice);
    const slice = chosen.slice(...axes.map(({ spec }) => spec));
    if (slice.size === 0) return fill({ figures: { Type: showType(slice) }, note: "There are no elements." });

    const ranges = axes.filter(({ spec }) => typeof spec === "string");
    for (const [at, axis] of ranges.entries()) axis.length = slice.shape[at];
    const { rows, columns, channels } = chooseAxes(ranges);
    const matrix = sectionOf(axes, [rows, columns].filter(Boolean)).reshape([rows?.length ?? 1, columns?.length ?? 1]);
    const isComplex = chosen.dtype.startsWith("complex");
    const real = (array) => (isComplex ? nd.abs(array) : array);
    const hasPicture = Math.min(...matrix.shape) > 1;
    if (channels) picture.drawImage(real(sectionOf(axes, [rows, columns, channels])));
    else if (hasPicture) picture.drawMatrix(real(matrix));
    fill({
      figures: { Type: showType(slice), ...summarize(real(slice), "NaNs") },
      note: `${isComplex ? "The figures and the picture are of magnitudes. " : ""}${noteOn(axes, { rows, columns })}`,
      values: valuesTable(matrix, rows, columns),
      hasPicture,
    });
  }

  messages.on(form, "submit", () => nd.scope(showSlice));

  function showArray(array) {
    chosen = array;
    form.hidden = array.ndim === 0;
    form.spec.value = array.shape.map(() => ":").join(", ");
    nd.scope(showSlice);
  }

  function showStrings(strings) {
    const shown = strings.slice(0, MOST_ROWS).map((string) => html("bdi", {}, format.shorten(string, LONGEST_STRING)));
    form.hidden = true;
    fill({
      figures: { Type: showCount(strings.length, "string") },
      note: strings.length > MOST_ROWS ? `The table has the first ${MOST_ROWS}.` : "",
      values: table("Values", ["", html("bdi", {}, "Text")], [...shown.entries()]),
    });
  }

  function showNote(note) {
    form.hidden = true;
    fill({ figures: {}, note });
  }

  return { showArray, showStrings, showNote };
})();
