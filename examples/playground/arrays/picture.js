// Draws a matrix with a legend, or an image in its own colours. Call these inside a scope.
playground.picture = (() => {
  const { elements, format, colours } = playground;
  const { byId } = elements;
  /** No more than a phone has room for, so that the browser drops none of a matrix's pixels. */
  const MATRIX_PIXELS = 256;
  const IMAGE_PIXELS = 1024;
  /** A longer or taller matrix is stretched to this ratio, so that it is no sliver. */
  const MOST_ASPECT = 3;

  const canvas = byId("picture");
  byId("legend-scale").style.background = colours.gradient;

  function prepare([height, width], aspect, caption, isImage) {
    Object.assign(canvas, { height, width });
    canvas.style.setProperty("--aspect", aspect);
    canvas.classList.toggle("smooth", isImage && Math.max(height, width) > MATRIX_PIXELS);
    byId("picture-caption").textContent = caption;
    byId("legend").hidden = isImage;
  }

  /** The least and the greatest of the finite values. */
  function rangeOf(array) {
    const finite = nd.booleanMask(array, nd.isfinite(array));
    return finite.size > 0 ? [nd.min(finite).item(), nd.max(finite).item()] : [0, 0];
  }

  /** Cuts a matrix into as many blocks as `shape` has elements, and reduces each to one value. */
  function pool(matrix, shape, reduce) {
    const poolAlong = (array, axis) => {
      if (array.shape[axis] === shape[axis]) return array;
      const blocks = nd.arraySplit(array, shape[axis], { axis }).map((block) => reduce(block, { axis }));
      return nd.stack(blocks, { axis });
    };
    return (matrix.shape[0] >= matrix.shape[1] ? [0, 1] : [1, 0]).reduce(poolAlong, matrix).astype("float64");
  }

  /** Where a pixel stands for several elements it shows the most unusual, so that no thin line or outlier is lost. */
  function drawMatrix(matrix) {
    const [rows, columns] = matrix.shape;
    const aspect = Math.min(Math.max(columns / rows, 1 / MOST_ASPECT), MOST_ASPECT);
    const room = [1 / aspect, aspect].map((share) => Math.floor(MATRIX_PIXELS * Math.min(share, 1)));
    const shape = [Math.min(rows, room[0]), Math.min(columns, room[1])];
    const [lows, means, highs] = [nd.nanmin, nd.nanmean, nd.nanmax].map((reduce) => pool(matrix, shape, reduce));
    const usual = nd.nanmedian(means);
    const values = nd.where(nd.greater(nd.subtract(highs, usual), nd.subtract(usual, lows)), highs, lows);
    const [low, high] = rangeOf(nd.stack([lows, highs]));

    const caption = [
      values.size < matrix.size && "A pixel stands for a block of elements, and shows the most unusual of them.",
      nd.any(nd.isnan(values)).item() && "NaN is left blank.",
    ];
    prepare(shape, aspect, caption.filter(Boolean).join(" "), false);
    colours.paint(canvas, values.toTypedArray(), low, high);
    byId("legend-low").textContent = format.showWithin(low, high - low);
    byId("legend-high").textContent = format.showWithin(high, high - low);
  }

  /** The values for black and for white: those of the usual conventions, if the image keeps to one. */
  function levelsOf(image) {
    const [low, high] = rangeOf(image);
    if (low < 0 || high > 255) return [low, high];
    return image.dtype === "uint8" || high > 1.5 ? [0, 255] : [0, 1];
  }

  /** `image` has the shape [height, width, channels], with red, green, blue and perhaps opacity. */
  function drawImage(image) {
    const step = `::${Math.ceil(Math.max(...image.shape) / IMAGE_PIXELS)}`;
    const sampled = image.slice(step, step);
    const [height, width, channels] = sampled.shape;
    const [black, white] = levelsOf(sampled);
    const pixels = nd.full([height, width, 4], 255);
    const scaled = nd.multiply(
      nd.subtract(sampled.astype("float64"), Number(black)),
      255 / (Number(white - black) || 1),
    );
    nd.copyTo(pixels.slice("...", `:${channels}`), scaled);

    const levels = [black, white].map((level) => format.showElement(level, image.dtype)).join(" to ");
    prepare([height, width], width / height, `As an ${channels === 4 ? "RGBA" : "RGB"} image, from ${levels}.`, true);
    const data = new ImageData(new Uint8ClampedArray(pixels.toTypedArray()), width);
    canvas.getContext("2d").putImageData(data, 0, 0);
  }

  return { drawMatrix, drawImage };
})();
