// Functions in Binaryen's text format as trees, for the passes that it does not have.

/** `head` is the instruction's name and its immediates. */
export function instruction(head, ...operands) {
  return { head, name: head.split(" ")[0], operands };
}

/** The text has a line for each instruction, and one for the closing bracket of each that has operands. */
function parse(text) {
  const open = [instruction("module")];
  for (const line of text.split("\n").map((each) => each.trim())) {
    if (line === ")") {
      open.pop();
    } else if (line.startsWith("(")) {
      const isClosed = line.split("(").length === line.split(")").length;
      const node = instruction(line.slice(1, isClosed ? -1 : undefined));
      open.at(-1).operands.push(node);
      if (!isClosed) open.push(node);
    }
  }
  return open[0].operands[0];
}

function print({ head, operands }) {
  return `(${[head, ...operands.map(print)].join("\n")})`;
}

/** Calls `rewrite(func, declare)` to change each function in place. `declare(type)` gives the name of a new local. */
export function rewriteFunctions(text, rewrite) {
  return text.replaceAll(/^ \(func .*\n(?: {2}.*\n)+ \)$/gm, (source) => {
    const func = parse(source);
    const locals = [];
    rewrite(func, (type) => `$added${locals.push(instruction(`local $added${locals.length + 1} ${type}`))}`);
    func.operands = [...locals, ...func.operands];
    return print(func);
  });
}
