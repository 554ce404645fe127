// Draws the loss of a training run.

/** `reports` are those of `onProgress`. The line is the mean so far in each epoch, and a dot is a whole epoch's. */
playground.drawLoss = (reports) => {
  const { byId, svg } = playground.elements;
  const PLOT = { left: 34, right: 272, top: 8, bottom: 130 };
  const MOST_TICKS = 10;
  const chart = byId("loss");
  if (reports.length === 0) return chart.replaceChildren();

  const { epochs } = reports[0];
  const losses = reports.map(({ loss }) => loss);
  const low = Math.floor(Math.min(...losses) * 50) / 50;
  const high = Math.floor(Math.max(...losses) * 50 + 1) / 50;
  const xOf = (fraction) => PLOT.left + fraction * (PLOT.right - PLOT.left);
  const yOf = (loss) => PLOT.bottom - ((loss - low) / (high - low)) * (PLOT.bottom - PLOT.top);

  const levels = [low, (low + high) / 2, high].flatMap((loss) => [
    svg("path", { class: "grid", d: `M${PLOT.left} ${yOf(loss)}H${PLOT.right}` }),
    svg("text", { x: PLOT.left - 6, y: yOf(loss), "text-anchor": "end" }, loss.toFixed(2)),
  ]);
  const step = Math.ceil(epochs / MOST_TICKS);
  const ticks = Array.from({ length: Math.floor(epochs / step) }, (_, index) => (index + 1) * step).map((epoch) =>
    svg("text", { x: xOf(epoch / epochs), y: PLOT.bottom + 12, "text-anchor": "middle" }, epoch),
  );
  const line = svg("polyline", { points: reports.map(({ fraction, loss }) => `${xOf(fraction)},${yOf(loss)}`) });
  const dots = reports
    .filter(({ epoch, fraction }) => epoch % step === 0 && fraction === epoch / epochs)
    .map(({ fraction, loss }) => svg("circle", { cx: xOf(fraction), cy: yOf(loss), r: 3 }));
  chart.replaceChildren(...levels, ...ticks, line, ...dots);
  chart.ariaLabel = `Loss curve, from ${losses[0].toFixed(3)} to ${losses.at(-1).toFixed(3)}`;
};
