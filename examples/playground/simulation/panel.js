// Runs the simulation while its view is on show, and draws it. It holds no memory at any other time.
(() => {
  const { elements, format, messages, colours, grayScott, startRace, listingOf } = playground;
  const { byId, withBar, setText } = elements;
  const { showInteger } = format;
  const { on } = messages;
  const DIFFUSION = { du: 0.2, dv: 0.1 };
  const PATTERNS = {
    coral: { feed: 0.0545, kill: 0.062 },
    maze: { feed: 0.029, kill: 0.057 },
    cells: { feed: 0.03, kill: 0.062 },
    waves: { feed: 0.018, kill: 0.051 },
  };
  const STEPS_PER_FRAME = 8;
  /** The amount of v that gets the lightest colour. */
  const MOST_V = 0.42;
  /** Figures that changed at every frame could not be read. */
  const FIGURES_MS = 250;

  const controls = byId("simulation-controls");
  const pauseButton = byId("pause");
  const partOf = (name, selector) => byId(`way-${name}`).querySelector(selector);
  let race;
  let request;
  let figuresAt;
  let isPaused = matchMedia("(prefers-reduced-motion)").matches;
  /** The page's own number of threads, to go back to. */
  let allThreads;

  function showFigures({ results, difference, steps }) {
    const loopTime = results.find(({ name }) => name === "loop").milliseconds;
    const longest = Math.max(...results.map(({ milliseconds }) => milliseconds));
    const threads = Math.min(nd.info().workers + 1, nd.info().threads);
    for (const { name, milliseconds } of results) {
      const ratio = loopTime / milliseconds;
      const lead =
        ratio >= 1 ? `${ratio.toFixed(1)}× as fast as the loop` : `${(1 / ratio).toFixed(1)}× the loop's time`;
      withBar(partOf(name, ".time"), milliseconds / longest).textContent = `${milliseconds.toFixed(1)} ms`;
      partOf(name, ".lead").textContent = name === "loop" ? "The baseline" : Number.isFinite(ratio) ? lead : "";
      partOf(name, ".threads").textContent = name === "loop" || threads === 1 ? "1 thread" : `up to ${threads} threads`;
    }
    const agreement =
      difference === 0 ? "agree to the last bit" : `differ by up to ${format.showRounded(difference, 2)}`;
    byId("agreement").textContent = `After ${showInteger(steps)} steps, the three ${agreement}.`;
    figuresAt = performance.now();
  }

  function drawFrame() {
    const frame = race.advance({ ...DIFFUSION, ...PATTERNS[controls.pattern.value] });
    for (const { name, values } of frame.results) colours.paint(partOf(name, "canvas"), values, 0, MOST_V);
    if (performance.now() - figuresAt >= FIGURES_MS) showFigures(frame);
  }

  /** A browser gives no animation frames to a tab that is hidden, so the simulation rests then too. */
  function schedule() {
    cancelAnimationFrame(request);
    setText(pauseButton, isPaused ? "Play" : "Pause");
    if (isPaused) return;
    request = requestAnimationFrame(() => {
      drawFrame();
      schedule();
    });
  }

  function stop() {
    cancelAnimationFrame(request);
    race?.dispose();
    race = undefined;
  }

  function restart() {
    stop();
    const side = Number(controls.side.value);
    for (const canvas of byId("ways").querySelectorAll("canvas")) Object.assign(canvas, { width: side, height: side });
    race = startRace(side, STEPS_PER_FRAME);
    figuresAt = -Infinity;
    drawFrame();
    // The first frame also compiles the code.
    race.forgetTimes();
    schedule();
  }

  function applyThreads() {
    nd.configure({ threads: controls.threads.value === "one" ? 1 : allThreads });
    race?.forgetTimes();
  }

  on(byId("simulation"), "enter", () => {
    allThreads = nd.info().threads;
    controls.threads.parentElement.hidden = allThreads === 1;
    applyThreads();
    restart();
  });
  on(byId("simulation"), "leave", () => {
    stop();
    nd.configure({ threads: allThreads });
  });
  on(controls.threads, "change", applyThreads);
  on(controls.side, "change", restart);
  on(controls.pattern, "change", restart);
  on(byId("restart"), "click", restart);
  on(pauseButton, "click", () => {
    isPaused = !isPaused;
    schedule();
  });

  byId("steps-per-frame").textContent = STEPS_PER_FRAME;
  byId("array-code").append(...listingOf(grayScott.arrayStep));
  byId("loop-code").append(...listingOf(grayScott.loopStep));
})();
