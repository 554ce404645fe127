// Tells a corpus, word vectors and a table apart. All three are lines of text, and none has a signature.
playground.guess = (() => {
  const { headOf, HEAD_BYTES } = playground.bytes;
  const MOST_LINES = 200;
  /** Titles, headers and damage may spoil the other lines. */
  const MAJORITY = 0.6;
  /** With fewer numbers, a row may as well be an item and its price. */
  const LEAST_DIMENSIONS = 3;
  const DELIMITERS = [",", ";", "\t", "|"];
  const TABLE_NAME = /\.[ct]sv(\.gz)?$/i;
  const VECTORS_NAME = /\.(vec|w2v)(\.gz)?$/i;

  const isNumber = (text) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);
  const isFraction = (text) => isNumber(text) && !/^[-+]?\d+$/.test(text);
  const mostly = (items, test) => items.length > 0 && items.filter(test).length >= MAJORITY * items.length;

  function linesOf(text, isWhole) {
    const lines = text.split(/[\r\n]+/).filter((line) => line.trim() !== "");
    return (isWhole || lines.length === 1 ? lines : lines.slice(0, -1)).slice(0, MOST_LINES);
  }

  /** The commonest of some numbers. */
  function modeOf(numbers) {
    const groups = [...Map.groupBy(numbers, (number) => number).values()];
    return groups.sort((a, b) => b.length - a.length || b[0] - a[0])[0]?.[0];
  }

  /** For lines of words and then numbers, with spaces between them. Lines of integers alone are a corpus of ids. */
  function guessSpaced(lines) {
    const rows = lines.map((line) => line.trim().split(/[ \t]+/));
    const numbersIn = (row) => row.length - 1 - row.findLastIndex((field) => !isNumber(field));
    const [first, ...below] = rows;
    const hasFractions = (row) => row.slice(row.length - numbersIn(row)).some(isFraction);
    if (!mostly(rows.length > 1 ? below : rows, numbersIn) || !rows.some(hasFractions)) return;

    const hasShapeLine = first.length <= 3 && first.every((field) => /^\d+$/.test(field));
    if (hasShapeLine && mostly(below, (row) => row.length > first[1])) return ["vectors"];
    if (mostly(rows, (row) => row.every(isNumber) && isFraction(row[0]))) return ["table"];
    const body = numbersIn(first) === 0 || hasShapeLine ? below : rows;
    const width = modeOf(body.map((row) => Math.min(numbersIn(row), row.length - 1)));
    const hasOneKey = mostly(body, (row) => row.length === width + 1);
    if (hasOneKey && width >= LEAST_DIMENSIONS && body === rows) return ["vectors"];
    if (hasOneKey) return ["corpus", "vectors", "table"];
    return width > 1 ? ["corpus", "vectors"] : undefined;
  }

  /** The rows that one of the delimiters cuts into equally many cells, if most lines are such. */
  function findCells(lines) {
    const candidates = DELIMITERS.map((delimiter) => {
      const rows = lines.map((line) => line.split(delimiter));
      const width = modeOf(rows.map(({ length }) => length).filter((length) => length > 1));
      return { delimiter, rows: rows.filter(({ length }) => length === width) };
    });
    // In a tie the comma loses, since it may be the decimal mark.
    const [best] = candidates.reverse().sort((a, b) => b.rows.length - a.rows.length);
    return best.rows.length >= Math.max(MAJORITY * lines.length, 2) ? best : undefined;
  }

  function guessDelimited({ delimiter, rows }) {
    const columns = rows[0].map((_, index) => rows.slice(1).map((row) => row[index].trim()));
    const hasNumbers = columns.some((cells) => mostly(cells, (cell) => isNumber(cell.replace(",", "."))));
    // Prose has commas, and "tea costs 3,50" has one before a number.
    const mayBeProse = delimiter === "," && columns.some((cells) => mostly(cells, (cell) => cell.includes(" ")));
    return hasNumbers && !mayBeProse ? ["table"] : ["corpus", "table"];
  }

  /**
   * Gives `{ kinds, isSpaced }`. `kinds` are what a UTF-8 file may be, of "corpus", "vectors" and "table". `isSpaced`
   * says that, as a table, it has only spaces between its cells.
   */
  return async function guess(file) {
    const head = await headOf(file);
    const text = new TextDecoder().decode(head);
    const isWhole = head.length < HEAD_BYTES;
    const lines = linesOf(text, isWhole);
    // What is in quotes may hold anything, even the end of a line.
    const unquoted = linesOf(text.replace(/(?<=^|[,;\t|\r\n] ?)"[^"]*(""[^"]*)*"/g, "quoted"), isWhole);
    const cells = findCells(unquoted);
    const spaced = lines.length > 0 ? guessSpaced(lines) : undefined;
    const isSpaced = !cells && spaced !== undefined && lines.at(-1).trim().includes(" ");

    if (VECTORS_NAME.test(file.name)) return { kinds: ["vectors"], isSpaced };
    if (TABLE_NAME.test(file.name)) {
      // Lists of items, such as shopping baskets, are often saved as CSV with rows of any length.
      const isRagged = !cells && !isSpaced && mostly(unquoted, (line) => /[^\d\s], ?\D/.test(line));
      return { kinds: isRagged ? ["corpus", "table"] : ["table"], isSpaced };
    }
    if (spaced && (!cells || cells.delimiter === "\t")) return { kinds: spaced, isSpaced };
    return { kinds: cells ? guessDelimited(cells) : (spaced ?? ["corpus"]), isSpaced };
  };
})();
