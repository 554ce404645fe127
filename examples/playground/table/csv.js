// Reads a CSV file. Each field of the form is named after its option of `loadCsv`, for what the file leaves in doubt.
playground.table = (() => {
  const { elements, messages, loading, views, tableBrowser } = playground;
  const { byId } = elements;
  const { Problem, faultOf, on } = messages;

  const form = byId("dialect");
  let openFile;

  const countIn = ({ value }) => (value === "" ? undefined : Number(value));

  function readOptions() {
    const { delimiter, decimal, header, line, skipAfterHeader, skipFooter } = form.elements;
    if (header.value === "line" && !line.validity.valid) {
      throw new Problem("“Line” must be a whole number from 1.", { field: line, after: form });
    }
    return {
      delimiter: delimiter.value || undefined,
      decimal: decimal.value || undefined,
      header: { first: true, none: false, line: line.valueAsNumber }[header.value],
      skipAfterHeader: header.value === "none" ? undefined : countIn(skipAfterHeader),
      skipFooter: countIn(skipFooter),
    };
  }

  /** The library's advice names the options that would settle the matter. Here they are the form's fields. */
  function explain(error, { name }) {
    const detail = faultOf(error);
    const advice = messages.withoutCaller(error).slice(detail.length);
    const fields = [...form.querySelectorAll("select")].filter((field) => advice.includes(field.name));
    const labels = fields.map((field) => `“${field.labels[0].firstChild.textContent.trim()}”`).join(" or ");
    const message = labels
      ? `The page cannot tell how to read ${name}. Choose its ${labels} here, or correct the file.`
      : `${name} could not be read as a table. Correct it or save it again as CSV, and drop that.`;
    return new Problem(message, { detail, field: fields[0], after: labels ? form : undefined });
  }

  async function read(file, options, signal) {
    try {
      return { loaded: await loading.ifStillWanted(signal, nd.loadCsv(file, options)) };
    } catch (error) {
      if (signal.aborted || !["format", "unsupported", "io"].includes(error.code)) throw error;
      return { problem: explain(error, file) };
    }
  }

  function show(file, { loaded, problem }) {
    openFile = file;
    byId("table-title").textContent = file.name;
    tableBrowser.show(loaded);
    views.markFull("table");
    views.show("table");
    if (problem) throw problem;
  }

  function showLineField() {
    form.line.parentElement.hidden = form.header.value !== "line";
  }

  /** Each file starts with nothing chosen, but for the space, which the library does not look for between cells. */
  async function open(file, { isSpaced }, signal) {
    const delimiter = isSpaced ? " " : undefined;
    const outcome = await read(file, { delimiter }, signal);
    // If no field can help, the table that is on show stays.
    if (outcome.problem && !outcome.problem.options.field) throw outcome.problem;
    form.reset();
    form.delimiter.value = delimiter ?? "";
    showLineField();
    show(file, outcome);
  }

  function reread() {
    showLineField();
    const [file, options] = [openFile, readOptions()];
    return loading.run(`Reading ${file.name}…`, async (signal) => show(file, await read(file, options, signal)));
  }

  on(form, "change", reread);
  on(form, "submit", reread);

  return { open };
})();
