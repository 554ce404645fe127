// Word vectors onto a plane, by principal component analysis.
playground.project = (() => {
  /**
   * PCA may flip or swap its axes at the least change in the vectors. This turns or mirrors `points` to lie as near to
   * the `earlier` ones as they can: the orthogonal Procrustes problem, whose answer is U Vᵀ for U S Vᵀ = pointsᵀ earlier.
   */
  function align(points, words, earlier) {
    const targets = nd.array(words.map((word) => earlier.get(word) ?? [0, 0]));
    const { u, vh } = nd.svd(nd.matmul(points.T, targets));
    return nd.matmul(points, nd.matmul(u, vh));
  }

  /** `places` maps each word to `[x, y]`, as `earlier` does. `kept` is the share of their variance that the plane has. */
  return (vectors, words, earlier) =>
    nd.scope(() => {
      // Words are compared by cosine, so only their directions count.
      const rows = nd.stack(words.map((word) => vectors.get(word)));
      const directions = nd.divide(rows, nd.maximum(nd.norm(rows, { axis: 1, keepDims: true }), 1e-30));
      const centred = nd.subtract(directions, nd.mean(directions, { axis: 0 }));
      const { s, vh } = nd.svd(centred, { fullMatrices: false });
      const projected = nd.matmul(centred, vh.slice(":2").T).toArray();
      const points = nd.array(projected.map(([x, y = 0]) => [x, y]));
      const places = (earlier ? align(points, words, earlier) : points).toArray();
      const variances = nd.square(s);
      const total = nd.sum(variances).item();
      return {
        places: new Map(words.map((word, row) => [word, places[row]])),
        kept: total > 0 ? nd.sum(variances.slice(":2")).item() / total : 1,
      };
    });
})();
