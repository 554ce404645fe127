// Takes files from the user, by the Open button or by a drop.
(() => {
  const { elements, format, messages, openFiles } = playground;
  const { byId } = elements;
  const { Problem, on } = messages;

  const chooser = byId("files");
  on(byId("choose"), "click", () => chooser.showPicker());
  on(chooser, "change", () => {
    const files = [...chooser.files];
    // Otherwise choosing the same file again would be no change.
    chooser.value = "";
    return files.length > 0 && openFiles(files);
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, ({ dataTransfer }) => {
      document.body.classList.toggle("dropping", type === "dragover" && dataTransfer.types.includes("Files"));
    });
  }
  addEventListener("dragover", (event) => event.preventDefault());
  on(window, "drop", ({ dataTransfer: { files, items } }) => {
    const folder = [...items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
    if (folder) throw new Problem(`${folder.name} is a folder. Drop the files in it, or choose them with “Open…”.`);
    return files.length > 0 && openFiles([...files]);
  });

  if (!globalThis.nd) {
    return messages.show(new Problem("ndwasm has not been built. Run “npm ci”, and load this page again."));
  }
  byId("runtime").textContent = crossOriginIsolated
    ? `Running in WebAssembly with SIMD, on up to ${format.showCount(nd.info().threads, "thread")}.`
    : "Running in WebAssembly with SIMD, on one thread. For all of them, run the serve.js beside this page with Node.";
})();
