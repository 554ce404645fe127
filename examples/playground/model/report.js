// What came of running a model: its outputs, its time, and a profile by operator.
playground.modelReport = (() => {
  const { elements, format, messages } = playground;
  const { byId, html, facts, table, withBar } = elements;
  const { showBytes, showElement, showTime, showType } = format;
  const FIRST_VALUES = 6;
  /** Unlike a timed run, a profile holds the page. One that would take longer than this waits to be asked for. */
  const PROFILE_MS = 50;

  function outputItem(name, array) {
    const heading = (type) => html("h4", {}, html("bdi", {}, name), html("span", { class: "note" }, type));
    if (array === null) return html("li", {}, heading("empty"));
    const first = nd.scope(() => array.reshape([array.size]).slice(`:${FIRST_VALUES}`).toArray());
    const values = first.map((value) => html("span", {}, showElement(value, array.dtype)));
    if (array.size > FIRST_VALUES) values.push(html("span", {}, "…"));
    return html("li", {}, heading(showType(array)), html("p", { class: "numbers" }, ...values));
  }

  function showOutputs(outputs) {
    const items = Object.entries(outputs).flatMap(([name, value]) =>
      Array.isArray(value) ? value.map((array, at) => outputItem(`${name}[${at}]`, array)) : outputItem(name, value),
    );
    byId("outputs").replaceChildren(html("h3", {}, "Outputs"), html("ul", {}, ...items));
  }

  function showProfile(profile) {
    const total = profile.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
    const rows = profile.map(({ op, calls, milliseconds }) => {
      const share = total > 0 ? milliseconds / total : 0;
      // A fused operator is named after its parts, and a line may break before each word of those.
      const name = html("span", {}, ...op.split(/(?<=[a-z+])(?=[A-Z])/).flatMap((word) => [word, html("wbr", {})]));
      const bar = withBar(html("div", {}, `${Math.round(100 * share)}%`), share);
      return [name, calls, milliseconds.toFixed(milliseconds < 10 ? 3 : 1), bar];
    });
    byId("profile").replaceChildren(table("Profile", ["Operator", "Calls", "ms", "Share"], rows));
  }

  function showTiming(session, feeds, milliseconds) {
    const { nodesRun, peakBytes } = session.stats();
    const figures = {
      "A run": showTime(milliseconds),
      Threads: nd.info().workers + 1,
      Nodes: nodesRun,
      Intermediates: showBytes(peakBytes),
    };
    byId("timing-facts").replaceChildren(...facts(figures));

    const profile = () => showProfile(session.profile(feeds, { runs: Math.ceil(PROFILE_MS / milliseconds) }));
    if (milliseconds <= PROFILE_MS) return profile();
    const button = html("button", { type: "button" }, "Profile by operator");
    messages.on(button, "click", profile);
    const warning = html("span", { class: "note" }, `The page will wait for about ${showTime(milliseconds)}.`);
    byId("profile").replaceChildren(html("div", { class: "row" }, button, warning));
  }

  function clear() {
    for (const id of ["timing-facts", "profile", "outputs"]) byId(id).replaceChildren();
  }

  return { showOutputs, showTiming, clear };
})();
