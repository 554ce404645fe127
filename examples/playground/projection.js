// Word vectors onto a plane, by principal component analysis.

/** A point for each word, and the share of the words' variance that the plane keeps. */
playground.project = (vectors, words) =>
  nd.scope(() => {
    // Words are compared by cosine, so only their directions count.
    const rows = nd.stack(words.map((word) => vectors.get(word)));
    const directions = nd.divide(rows, nd.maximum(nd.norm(rows, { axis: 1, keepDims: true }), 1e-30));
    const centred = nd.subtract(directions, nd.mean(directions, { axis: 0 }));
    const { s, vh } = nd.svd(centred, { fullMatrices: false });
    const points = nd.matmul(centred, vh.slice(":2").transpose()).toArray();
    const variances = nd.square(s);
    const total = nd.sum(variances).item();
    return {
      points: points.map(([x, y = 0], row) => ({ word: words[row], x, y })),
      kept: total > 0 ? nd.sum(variances.slice(":2")).item() / total : 1,
    };
  });
