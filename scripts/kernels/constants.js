// Keeps vector constants out of loops.
//
// Current V8 rebuilds a `v128.const` from scalars at each use, which halves a polynomial's speed. It neither sinks nor
// hoists a load, so each constant goes into a table in static data, and is loaded just before the loop that uses it.
// This works on Binaryen's text format, which has a line for each instruction, indented by its depth.

const CONSTANT = /\(v128\.const i32x4((?: 0x\w{8}){4})\)/;
/** All zeros and all ones take one instruction. */
const CHEAP = /^( 0x0{8})+$|^( 0xf{8})+$/;

function rewriteFunction(text, addressOf) {
  const [header, ...lines] = text.split("\n");
  const locals = new Set();
  const loops = [];
  const loadsBefore = lines.map(() => new Set());
  const body = lines.map((line, index) => {
    const depth = line.search(/\S/);
    while (loops.at(-1)?.depth >= depth) loops.pop();
    if (line.startsWith("(loop", depth)) loops.push({ depth, loads: loadsBefore[index] });
    return line.replace(CONSTANT, (constant, lanes) => {
      if (CHEAP.test(lanes)) return constant;
      const load = `(v128.load (i32.const ${addressOf(lanes)}))`;
      if (loops.length === 0) return load;
      const local = `$constant${addressOf(lanes)}`;
      locals.add(`(local ${local} v128)`);
      loops.at(-1).loads.add(`(local.set ${local} ${load})`);
      return `(local.get ${local})`;
    });
  });
  return [header, ...locals, ...body.flatMap((line, index) => [...loadsBefore[index], line])].join("\n");
}

/** The module's new text, with the table at `start`, and the address at which the table ends. */
export function hoistVectorConstants(text, start) {
  const table = [];
  const addressOf = (lanes) => start + 16 * (table.includes(lanes) ? table.indexOf(lanes) : table.push(lanes) - 1);
  const code = text.replaceAll(/^ \(func .*?^ \)$/gms, (each) => rewriteFunction(each, addressOf));
  const words = Uint32Array.from(table.join("").match(/\w+/g) ?? []);
  const bytes = Buffer.from(words.buffer).toString("hex").replaceAll(/../g, "\\$&");
  const data = ` (data $constants (i32.const ${start}) "${bytes}")`;
  return { text: code.replace(/^ \(export /m, (next) => `${data}\n${next}`), end: start + words.byteLength };
}
