// The sample text. A checkout's build writes it, with `playground.sample` to say so. The npm package leaves both out.
(() => {
  const { elements, messages, loading, training, openText, sample } = playground;
  const { byId, html } = elements;
  if (!sample) return;

  /** By a script tag, since the page may fetch nothing. */
  function loadText() {
    return new Promise((resolve, reject) => {
      const script = html("script", { src: "../../build/sample-text.js" });
      script.onload = resolve;
      script.onerror = () => reject(new messages.Problem("The sample is missing. Drop a text of your own instead."));
      document.head.append(script);
    });
  }

  byId("sample").hidden = false;
  byId("credit").textContent = `The sample is ${sample.name}, ${sample.credit}.`;
  messages.on(byId("sample"), "click", () => {
    openText.offerKinds(undefined);
    return loading.run("Reading the sample…", async (signal) => {
      if (!sample.text) await loadText();
      await training.start(
        { files: [new Blob([sample.text])], name: sample.name, suggested: sample.suggested },
        signal,
      );
    });
  });
})();
