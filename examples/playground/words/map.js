// Draws labelled points that can be moved, zoomed and picked, by pointer or keyboard.
playground.wordMap = (() => {
  const { elements, format, messages, placeLabels } = playground;
  const { byId, svg } = elements;
  const { on } = messages;
  const MARGIN = { x: 44, y: 28 };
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

  function drawArrow([from, to]) {
    const length = Math.hypot(to.x - from.x, to.y - from.y) - 6;
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    const transform = `translate(${from.x} ${from.y}) rotate(${degrees})`;
    return svg("path", { class: "arrow", d: `M0 0H${length}m-7 -4l7 4l-7 4`, transform });
  }

  function drawMark({ word, text, kind, x, y }, place) {
    const mark = svg("g", { class: place ? kind : `${kind} bare`, "data-word": word });
    mark.append(svg("title", {}, word), svg("circle", { cx: x, cy: y }));
    if (place) mark.append(svg("text", { x: place.left, y: place.y }, text));
    return mark;
  }

  function draw() {
    const frame = measure();
    const points = placePoints(frame);
    const arrows = scene.arrows.map((ends) => ends.map((end) => points.find(({ word }) => word === end)));
    const visible = points.filter(({ x, y }) => x > 0 && x < frame.width && y > 0 && y < frame.height);
    const places = placeLabels(visible, arrows, frame);
    const marks = visible.map((point, index) => drawMark(point, places[index]));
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

  function nearestToMiddle(points) {
    const frame = measure();
    const distance = ({ x, y }) => Math.hypot((x - camera.x) * frame.x, (y - camera.y) * frame.y);
    return points.toSorted((a, b) => distance(a) - distance(b))[0];
  }

  const KEYS = {
    ArrowLeft: () => moveBy(-KEY_STEP, 0),
    ArrowRight: () => moveBy(KEY_STEP, 0),
    ArrowUp: () => moveBy(0, -KEY_STEP),
    ArrowDown: () => moveBy(0, KEY_STEP),
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    Enter: () => scene.onPick(nearestToMiddle(scene.points).word),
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

  /** Moves a zoomed camera along with the word that is nearest its middle, to where that is among `points`. */
  function follow(points) {
    const moved = new Map(points.map((point) => [point.word, point]));
    const anchor = nearestToMiddle(scene.points.filter(({ word }) => moved.has(word)));
    if (camera.zoom === 1 || !anchor) return;
    camera.x += moved.get(anchor.word).x - anchor.x;
    camera.y += moved.get(anchor.word).y - anchor.y;
  }

  /**
   * `points` are `{ word, kind, x, y }`, the most important first, where `kind` is "asked", "answer" or "other".
   * `arrows` are pairs of their words.
   */
  function show({ points, arrows, onPick, keepsView }) {
    const [xs, ys] = ["x", "y"].map((axis) => toUnitRange(points.map((point) => point[axis])));
    const { fontSize, fontFamily } = getComputedStyle(map);
    const labelled = points.map(({ word, kind }, index) => {
      const text = format.shorten(word, LONGEST_LABEL);
      ruler.font = `${kind === "other" ? "normal" : "bold"} ${fontSize} ${fontFamily}`;
      return { word, kind, text, textWidth: ruler.measureText(text).width, x: xs[index], y: ys[index] };
    });
    if (keepsView) follow(labelled);
    else camera = { x: 0.5, y: 0.5, zoom: 1 };
    scene = { points: labelled, arrows, onPick };
    draw();
  }

  return { show };
})();
