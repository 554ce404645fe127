// The step of the manual, in plain JavaScript, on tables that are lists of rows.

export const TOLERANCE = { float64: 1e-12, float32: 2e-5, float16: 2e-3 };

export function dot(x, y) {
  return x.reduce((sum, value, index) => sum + value * y[index], 0);
}

export function addScaled(target, scale, source) {
  source.forEach((value, index) => {
    target[index] += scale * value;
  });
}

export function mean(rows) {
  return rows[0].map((_, index) => rows.reduce((sum, row) => sum + row[index], 0) / rows.length);
}

/** `rowOf(table, row)` gives the list to read and update; by default, the table's own row. */
export function referenceStep(op, rowOf = (table, row) => table[row]) {
  const { table, row, context, hierarchical, negative, inferenceVector, learningRate } = op;
  const outputs = [
    ...(hierarchical?.points ?? []).map((point, index) => [
      hierarchical.table,
      point,
      1 - hierarchical.codes[index],
      true,
    ]),
    ...(negative
      ? [[negative.table, negative.positive, 1], ...negative.negatives.map((n) => [negative.table, n, 0])]
      : []),
  ];
  if (context?.length === 0 || outputs.length === 0) return;
  const inputs = (context ?? (inferenceVector ? [] : [row])).map((number) => rowOf(table, number));
  const h = mean(inferenceVector ? [inferenceVector, ...inputs] : inputs);
  const error = h.map(() => 0);
  const rows = outputs.map(([outputTable, number]) => rowOf(outputTable, number));
  const dots = rows.map((o) => dot(h, o));
  outputs.forEach(([, , label, isPoint], index) => {
    if (isPoint && Math.abs(dots[index]) >= 6) return;
    const g = (label - 1 / (1 + Math.exp(-dots[index]))) * learningRate;
    addScaled(error, g, rows[index]);
    if (!inferenceVector) addScaled(rows[index], g, h);
  });
  for (const learner of inferenceVector ? [inferenceVector] : inputs) addScaled(learner, 1, error);
}

/** The options of a random skip-gram or CBOW step on `[input, tree, sampled]`, which may be arrays or lists. */
export function randomStep(random, kind, rows) {
  const pick = () => Math.floor(random() * rows);
  const several = (most) => Array.from({ length: Math.floor(random() * (most + 1)) }, pick);
  const inputs = kind === "SkipGram" ? { row: pick() } : { context: several(6) };
  const points = several(9);
  const codes = points.map(() => Number(random() < 0.5));
  const drawn = random() < 0.7 && { positive: pick(), negatives: several(7) };
  return ([table, tree, sampled]) => ({
    table,
    ...inputs,
    learningRate: 0.05,
    hierarchical: { table: tree, points, codes },
    negative: drawn ? { table: sampled, ...drawn } : undefined,
  });
}
