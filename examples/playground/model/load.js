// Loads an ONNX model, with any weights that it keeps in other files.
playground.modelLoader = (() => {
  const { Problem, faultOf, quotedIn, withoutCaller } = playground.messages;

  /** The files of a model that lacked its weights, and the name of the one that it needs. */
  let waiting;

  /** If `files` has what a model lacked, that model's files join them. */
  function withWaitingFiles(files) {
    if (!files.some(({ name }) => name === waiting?.needed)) return files;
    return [...waiting.files.filter((old) => !files.some(({ name }) => name === old.name)), ...files];
  }

  function explain(error, { name }) {
    if (error.code === "unsupported") {
      const message = `${name} is a model that ndwasm cannot run. Export it again as ONNX, without what is named below.`;
      return new Problem(message, { detail: withoutCaller(error) });
    }
    if (["limit", "out_of_memory"].includes(error.code)) return error;
    const message = `${name} could not be read as an ONNX model. It or its weights may be cut short: download them again.`;
    return new Problem(message, { detail: faultOf(error) });
  }

  /** A dropped file has no path, so it is offered in each of the `folders` that the model has asked for. */
  async function loadGraph(file, files, folders = [""]) {
    const externalData = new Map(folders.flatMap((folder) => files.map((other) => [folder + other.name, other])));
    try {
      return await nd.onnx.loadOnnx(file, { externalData });
    } catch (error) {
      // The only argument that can be at fault is `externalData`, and the error quotes the path that it lacks.
      if (error.code !== "argument") throw explain(error, file);
      const [, folder, needed] = /^(.*[\\/]|)(.*)$/s.exec(quotedIn(error).at(-1) ?? "");
      if (!folders.includes(folder)) return loadGraph(file, files, [...folders, folder]);
      waiting = { files, needed };
      throw new Problem(
        `${file.name} keeps weights in another file, ${needed}. Drop that now, or choose both with “Open…”.`,
      );
    }
  }

  /** `file` is one of `files`. */
  async function loadSession(file, files) {
    waiting = undefined;
    const graph = await loadGraph(file, files);
    try {
      return new nd.Session(graph);
    } finally {
      graph.dispose();
    }
  }

  return { loadSession, withWaitingFiles };
})();
