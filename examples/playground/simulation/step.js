// One step of the Gray–Scott model, written twice. Two chemicals spread over a grid; v feeds on u, and dies away:
//   u += Du ∇²u − uv² + feed (1 − u)
//   v += Dv ∇²v + uv² − (feed + kill) v
// Both do the same float64 arithmetic in the same order, so they give the same bits. The grid's border never changes.
playground.grayScott = (() => {
  function arrayStep(now, next, { du, dv, feed, kill }) {
    const inner = (a) => a.slice("1:-1", "1:-1");
    function laplacian(a) {
      const up = a.slice(":-2", "1:-1");
      const down = a.slice("2:", "1:-1");
      const left = a.slice("1:-1", ":-2");
      const right = a.slice("1:-1", "2:");
      const around = up.add(down).add(left).add(right);
      return around.subtract(inner(a).multiply(4));
    }

    const u = inner(now.u);
    const v = inner(now.v);
    const spreadU = u.add(laplacian(now.u).multiply(du));
    const spreadV = v.add(laplacian(now.v).multiply(dv));
    const eaten = u.multiply(v).multiply(v);
    const fed = nd.subtract(1, u).multiply(feed);
    const lost = v.multiply(feed + kill);
    spreadU.subtract(eaten).add(fed, { out: inner(next.u) });
    spreadV.add(eaten).subtract(lost, { out: inner(next.v) });
  }

  function loopStep(now, next, { du, dv, feed, kill }, side) {
    const { u: us, v: vs } = now;
    const { u: nextUs, v: nextVs } = next;
    const loss = feed + kill;
    for (let row = side; row < side * (side - 1); row += side) {
      // Neighbours slide along the row, to be loaded once.
      let leftU = us[row];
      let leftV = vs[row];
      let u = us[row + 1];
      let v = vs[row + 1];
      for (let i = row + 1, end = row + side - 1; i < end; i++) {
        const rightU = us[i + 1];
        const rightV = vs[i + 1];
        const aroundU = us[i - side] + us[i + side] + leftU + rightU;
        const aroundV = vs[i - side] + vs[i + side] + leftV + rightV;
        const eaten = u * v * v;
        nextUs[i] = u + (aroundU - u * 4) * du - eaten + (1 - u) * feed;
        nextVs[i] = v + (aroundV - v * 4) * dv + eaten - v * loss;
        leftU = u;
        leftV = v;
        u = rightU;
        v = rightV;
      }
    }
  }

  /** `{ u, v }` as typed arrays: u everywhere, and a drop of v at a random place in each square of a coarse lattice. */
  function firstState(side) {
    const [CELL, DROP] = [32, 8];
    const u = new Float64Array(side * side).fill(1);
    const v = new Float64Array(side * side);
    const anywhereFrom = (start) => start + 1 + Math.floor(Math.random() * (CELL - DROP - 1));
    for (let top = 0; top < side; top += CELL) {
      for (let left = 0; left < side; left += CELL) {
        const corner = anywhereFrom(top) * side + anywhereFrom(left);
        for (let row = corner; row < corner + DROP * side; row += side) {
          u.fill(0.5, row, row + DROP);
          v.fill(0.25, row, row + DROP);
        }
      }
    }
    return { u, v };
  }

  return { arrayStep, loopStep, firstState };
})();
