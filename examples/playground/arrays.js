// The contents of an array file: its members, and any slice of one as figures, a picture and a table.
playground.arrays = (() => {
  const { page } = playground;
  const { byId, html, facts, table, showCount, showType, showValue, on } = page;
  const MOST_ROWS = 50;
  const MOST_COLUMNS = 30;
  const MOST_PIXELS = 512;

  const sliceForm = byId("slice");
  let arrays;
  let chosen;

  /** A slice as it is written between NumPy's brackets. */
  function parseSlice(text) {
    const parts = text.split(",").map((part) => part.trim());
    return parts.filter(Boolean).map((part) => (/^-?\d+$/.test(part) ? Number(part) : part));
  }

  /** The first matrix in an array. A vector is one column. */
  function matrixOf(array) {
    if (array.ndim < 2) return array.reshape([array.size, 1]);
    return array.slice(...Array(array.ndim - 2).fill(0));
  }

  function summarize(array) {
    if (array.size === 0) return {};
    const missing = nd.countNonzero(nd.isnan(array)).item();
    const [Least, Mean, Greatest] = [nd.nanmin, nd.nanmean, nd.nanmax].map((reduce) => showValue(reduce(array).item()));
    return { Least, Mean, Greatest, ...(missing > 0 && { NaNs: showValue(missing) }) };
  }

  /** The lighter a pixel, the greater its value. A large matrix is sampled at even steps. */
  function paint(matrix) {
    const steps = matrix.shape.map((extent) => `::${Math.ceil(extent / MOST_PIXELS)}`);
    const sampled = matrix.slice(...steps);
    const values = sampled.astype("float64").toTypedArray();
    const finite = values.filter(Number.isFinite).sort();
    const [low, high] = [finite[0], finite.at(-1)];
    const canvas = byId("picture");
    [canvas.height, canvas.width] = sampled.shape;
    const image = new ImageData(canvas.width, canvas.height);
    values.forEach((value, index) => {
      const share = (value - low) / (high - low);
      image.data.set([255 * share ** 1.2, 24 + 216 * share, 72 + 150 * Math.sin(2.4 * share), 255], 4 * index);
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  function valuesTable(rows) {
    const body = rows.map((row, index) => [index, ...row.map(showValue)]);
    return table("Values", ["", ...rows[0].keys()], body);
  }

  function noteOn(array, matrix) {
    const [rows, columns] = matrix.shape;
    const parts = [
      array.ndim > 2 && "the first matrix",
      rows > MOST_ROWS && `${MOST_ROWS} of ${showCount(rows, "row")}`,
      columns > MOST_COLUMNS && `${MOST_COLUMNS} of ${showCount(columns, "column")}`,
    ].filter(Boolean);
    return parts.length > 0 ? `Showing ${parts.join(", ")}. Slice to see others.` : "";
  }

  function showContents({ figures, note, rows, hasPicture = false }) {
    byId("member-facts").replaceChildren(...facts(figures));
    byId("picture").hidden = !hasPicture;
    byId("values-note").textContent = note;
    byId("values").replaceChildren(rows?.length > 0 ? valuesTable(rows) : "");
  }

  function showSlice() {
    nd.scope(() => {
      const array = chosen.slice(...parseSlice(sliceForm.spec.value));
      const figures = { Type: showType(array), ...summarize(array) };
      if (array.size === 0) return showContents({ figures, note: "There are no elements." });
      const matrix = matrixOf(array);
      const hasPicture = Math.min(...matrix.shape) > 1;
      if (hasPicture) paint(matrix);
      const rows = matrix.slice(`:${MOST_ROWS}`, `:${MOST_COLUMNS}`).toArray();
      showContents({ figures, note: noteOn(array, matrix), rows, hasPicture });
    });
  }

  function showArray(array) {
    chosen = array;
    sliceForm.hidden = false;
    sliceForm.spec.value = array.shape.map(() => ":").join(", ");
    showSlice();
  }

  /** A member that is not numbers may be strings. If it is not, the reason that it was skipped is shown. */
  async function describeSkipped(file, name, reason) {
    const strings = await nd.loadStrings(file, { name }).catch(() => undefined);
    const type = strings ? showCount(strings.length, "string") : "not read";
    const rows = strings?.slice(0, MOST_ROWS).map((string) => [string]);
    const note = strings ? (strings.length > MOST_ROWS ? `Showing the first ${MOST_ROWS}.` : "") : `It ${reason}.`;
    const show = () => {
      sliceForm.hidden = true;
      showContents({ figures: { Type: type }, note, rows });
    };
    return { name, type, show };
  }

  function memberItem({ name, type, show }) {
    const button = html("button", { type: "button" }, html("bdi", {}, name), html("span", { class: "note" }, type));
    on(button, "click", () => {
      for (const other of byId("members").querySelectorAll("button")) other.ariaPressed = other === button;
      byId("member-title").textContent = name;
      show();
    });
    return html("li", {}, button);
  }

  on(sliceForm, "submit", showSlice);

  /** Takes over `loaded`, which is what `nd.loadAll` gave for `file`. */
  async function show(file, loaded) {
    const members = [...loaded].map(([name, array]) => ({ name, type: showType(array), show: () => showArray(array) }));
    for (const [name, reason] of loaded.skipped) members.push(await describeSkipped(file, name, reason));
    if (members.length === 0) throw new Error(`${file.name} holds no arrays.`);
    arrays?.dispose();
    arrays = loaded;
    byId("arrays-title").textContent = file.name;
    byId("members").replaceChildren(...members.map(memberItem));
    byId("members").querySelector("button").click();
    page.markFull("arrays");
  }

  return { show };
})();
