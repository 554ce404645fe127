// Finds room on the map for the labels of its points.
playground.placeLabels = (() => {
  const LABEL_HEIGHT = 16;
  const GAP = 5;
  const ARROW_SPOTS = 40;

  /** Of boxes that span from `left` to `right`, and `reach` above and below `y`. */
  const overlap = (a, b) => a.left < b.right + GAP && b.left < a.right + GAP && Math.abs(a.y - b.y) < a.reach + b.reach;
  const isClearOf = (boxes) => (box) => !boxes.some((other) => overlap(box, other));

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

  /** The boxes around a point that lie wholly within the frame. */
  function boxesAround({ x, y, textWidth }, frame) {
    const beside = [x + 7, x - 7 - textWidth].map((left) => ({ left, y }));
    const stacked = [y - 13, y + 13].map((middle) => ({ left: x - textWidth / 2, y: middle }));
    return [...beside, ...stacked]
      .map((corner) => ({ ...corner, right: corner.left + textWidth, reach: LABEL_HEIGHT / 2 }))
      .filter(
        (box) => box.left > 0 && box.right < frame.width && box.y > box.reach && box.y < frame.height - box.reach,
      );
  }

  /** For each point `{ left, y }`, or undefined. Earlier points have first claim, so zooming in reveals later ones. */
  return function placeLabels(points, arrows, frame) {
    const obstacles = obstaclesOf(points, arrows);
    const taken = [];
    return points.map((point) => {
      const free = boxesAround(point, frame).filter(isClearOf(taken));
      const place = free.find(isClearOf(obstacles)) ?? (point.kind === "other" ? undefined : free[0]);
      if (place) taken.push(place);
      return place;
    });
  };
})();
