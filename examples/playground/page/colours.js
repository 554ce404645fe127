// The one scale of colours for pictures of numbers: the lighter, the greater.
playground.colours = (() => {
  const LEVELS = 256;

  const colourAt = (share) => [255 * share ** 1.2, 24 + 216 * share, 72 + 150 * Math.sin(2.4 * share)].map(Math.round);
  const colours = Array.from({ length: LEVELS }, (_, level) => colourAt(level / (LEVELS - 1)));
  /** A whole pixel for each level, so that painting one is a single write. */
  const pixels = new Uint32Array(Uint8Array.from(colours.flatMap((colour) => [...colour, 255])).buffer);

  /** The scale as a CSS image, for a legend. */
  const gradient = `linear-gradient(to right, ${colours.map((colour) => `rgb(${colour})`)})`;

  /** Paints `values`, one for each of the canvas's pixels, on a scale from `low` to `high`. NaN is left clear. */
  function paint(canvas, values, low, high) {
    const image = new ImageData(canvas.width, canvas.height);
    const painted = new Uint32Array(image.data.buffer);
    const scale = (LEVELS - 1) / (high - low || 1);
    for (let at = 0; at < values.length; at++) {
      const level = Math.min(Math.max((values[at] - low) * scale, 0), LEVELS - 1);
      if (!Number.isNaN(level)) painted[at] = pixels[(level + 0.5) | 0];
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
  }

  return { gradient, paint };
})();
