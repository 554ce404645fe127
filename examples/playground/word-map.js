// Draws labelled points that can be moved, zoomed and picked, by pointer or keyboard.
playground.wordMap = (() => {
  const { byId, svg, on } = playground.page;
  const MARGIN = { x: 44, y: 54 };
  const LABEL_HEIGHT = 16;
  const GAP = 5;
  const ARROW_SPOTS = 40;
  const LONGEST_LABEL = 24;
  const MAX_ZOOM = 64;
  const ZOOM_STEP = 1.5;
  const KEY_STEP = 32;
  /** A press that moves less than this many pixels is a click. */
  const DRAG_SLACK = 4;

  const map = byId("map");
  const ruler = document.createElement("canvas").getContext("2d");
  let scene = { points: [], arrows: [] };
  /** The point of the unit square that is in the middle of the frame. */
  let camera = { x: 0.5, y: 0.5, zoom: 1 };
  let press;

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  /** Of boxes that span from `left` to `right`, and `reach` above and below `y`. */
  const overlap = (a, b) => a.left < b.right + GAP && b.left < a.right + GAP && Math.abs(a.y - b.y) < a.reach + b.reach;

  /** The frame's size, and the pixels to a side of the unit square. */
  function measure() {
    const { clientWidth: width, clientHeight: height } = map;
    return { width, height, x: (width - 2 * MARGIN.x) * camera.zoom, y: (height - 2 * MARGIN.y) * camera.zoom };
  }

  function placePoints(frame) {
    return scene.points.map((point) => ({
      ...point,
      x: frame.width / 2 + (point.x - camera.x) * frame.x,
      y: frame.height / 2 + (point.y - camera.y) * frame.y,
    }));
  }

  /** A free place for a label around its point, clear of the obstacles if it can be. It is added to `taken`. */
  function placeLabel({ x, y, kind, textWidth }, frame, taken, obstacles) {
    const beside = [x + 7, x - 7 - textWidth].map((left) => ({ left, y }));
    const stacked = [y - 13, y + 13].map((middle) => ({ left: x - textWidth / 2, y: middle }));
    const isClearOf = (boxes) => (box) => !boxes.some((other) => overlap(box, other));
    const free = [...beside, ...stacked]
      .map((corner) => ({ ...corner, right: corner.left + textWidth, reach: LABEL_HEIGHT / 2 }))
      .filter(({ left, right }) => left > 0 && right < frame.width)
      .filter(isClearOf(taken));
    const place = free.find(isClearOf(obstacles)) ?? (kind === "other" ? undefined : free[0]);
    if (place) taken.push(place);
    return place;
  }

  /** What a label should not cover: the dots that matter, and spots all along each arrow. */
  function obstaclesOf(points, arrows) {
    const along = arrows.flatMap(([from, to]) =>
      Array.from({ length: ARROW_SPOTS }, (_, spot) => ({
        x: from.x + ((to.x - from.x) * spot) / ARROW_SPOTS,
        y: from.y + ((to.y - from.y) * spot) / ARROW_SPOTS,
      })),
    );
    const spots = [...points.filter(({ kind }) => kind !== "other"), ...along];
    return spots.map(({ x, y }) => ({ left: x, right: x, y, reach: 3 }));
  }

  function drawArrow([from, to]) {
    const length = Math.hypot(to.x - from.x, to.y - from.y) - 6;
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    const transform = `translate(${from.x} ${from.y}) rotate(${degrees})`;
    return svg("path", { class: "arrow", d: `M0 0H${length}m-7 -4l7 4l-7 4`, transform });
  }

  /** Earlier points have first claim on room for a label, so zooming in reveals the later ones. */
  function draw() {
    const frame = measure();
    const points = placePoints(frame);
    const arrows = scene.arrows.map((ends) => ends.map((end) => points.find(({ word }) => word === end)));
    const obstacles = obstaclesOf(points, arrows);
    const taken = [];
    const marks = points
      .filter(({ x, y }) => x > 0 && x < frame.width && y > 0 && y < frame.height)
      .map((point) => {
        const { word, text, kind, x, y } = point;
        const place = placeLabel(point, frame, taken, obstacles);
        const label = place ? [svg("text", { x: place.left, y: place.y }, text)] : [];
        const dot = svg("circle", { cx: x, cy: y });
        return svg(
          "g",
          { class: place ? kind : `${kind} bare`, "data-word": word },
          svg("title", {}, word),
          dot,
          ...label,
        );
      });
    const sight = svg("circle", { class: "sight", cx: frame.width / 2, cy: frame.height / 2 });
    map.replaceChildren(...arrows.map(drawArrow), ...marks.reverse(), sight);
    map.classList.toggle("zoomed", camera.zoom > 1);
  }

  function moveBy(right, down) {
    const frame = measure();
    camera.x = clamp(camera.x + right / frame.x, 0, 1);
    camera.y = clamp(camera.y + down / frame.y, 0, 1);
    draw();
  }

  /** What is `right` and `down` pixels from the middle stays where it is. */
  function zoomBy(factor, right = 0, down = 0) {
    const zoom = clamp(camera.zoom * factor, 1, MAX_ZOOM);
    const growth = zoom / camera.zoom - 1;
    camera = zoom > 1 ? { ...camera, zoom } : { x: 0.5, y: 0.5, zoom };
    moveBy(zoom > 1 ? right * growth : 0, zoom > 1 ? down * growth : 0);
  }

  function pickMiddle() {
    const frame = measure();
    const distance = ({ x, y }) => Math.hypot(x - frame.width / 2, y - frame.height / 2);
    scene.onPick(placePoints(frame).sort((a, b) => distance(a) - distance(b))[0].word);
  }

  const KEYS = {
    ArrowLeft: () => moveBy(-KEY_STEP, 0),
    ArrowRight: () => moveBy(KEY_STEP, 0),
    ArrowUp: () => moveBy(0, -KEY_STEP),
    ArrowDown: () => moveBy(0, KEY_STEP),
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    Enter: pickMiddle,
  };

  map.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
  });
  // A pinch on a touchpad arrives as Ctrl and the wheel. The plain wheel is left to scroll the page.
  map.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top, width, height } = map.getBoundingClientRect();
    const factor = ZOOM_STEP ** clamp(-event.deltaY / 40, -1, 1);
    zoomBy(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
  });
  map.addEventListener("pointerdown", ({ pointerId, target, button, x, y }) => {
    if (button !== 0) return;
    map.setPointerCapture(pointerId);
    press = { x, y, travel: 0, word: target.closest("g")?.dataset.word };
  });
  map.addEventListener("pointermove", ({ x, y }) => {
    if (!press) return;
    moveBy(press.x - x, press.y - y);
    press = { ...press, x, y, travel: press.travel + Math.hypot(press.x - x, press.y - y) };
  });
  on(map, "pointerup", () => {
    if (press?.word !== undefined && press.travel < DRAG_SLACK) scene.onPick(press.word);
  });
  map.addEventListener("lostpointercapture", () => {
    press = undefined;
  });
  on(byId("zoom-in"), "click", () => zoomBy(ZOOM_STEP));
  on(byId("zoom-out"), "click", () => zoomBy(1 / ZOOM_STEP));
  new ResizeObserver(draw).observe(map);

  function toUnitRange(values) {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => (high > low ? (value - low) / (high - low) : 0.5));
  }

  /**
   * `points` are `{ word, kind, x, y }`, the most important first, where `kind` is "asked", "answer" or "other".
   * `arrows` are pairs of their words.
   */
  function show({ points, arrows, onPick }) {
    const [xs, ys] = ["x", "y"].map((axis) => toUnitRange(points.map((point) => point[axis])));
    const { fontSize, fontFamily } = getComputedStyle(map);
    const labelled = points.map(({ word, kind }, index) => {
      const letters = [...word];
      const text = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL).join("")}…` : word;
      ruler.font = `${kind === "other" ? "normal" : "bold"} ${fontSize} ${fontFamily}`;
      return { word, kind, text, textWidth: ruler.measureText(text).width, x: xs[index], y: ys[index] };
    });
    scene = { points: labelled, arrows, onPick };
    camera = { x: 0.5, y: 0.5, zoom: 1 };
    draw();
  }

  return { show };
})();
