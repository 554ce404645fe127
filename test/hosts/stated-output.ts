// Compares what a sample's comments say that it prints with what it does print.

const MARK = /§(\d+) ?([^§]*)/g;
const NUMBER = /-?\d+(?:\.\d+)?/g;
const DESCRIPTION = /^(?:the|a|an|each|for example) [a-z]/;
const TOLERANCE = 0.05;

/** The same program, in which each `console.log` first prints its line's number. */
export function withLineMarks(code) {
  return code
    .split("\n")
    .map((line, index) => line.replaceAll("console.log(", `console.log("§${index}", `))
    .join("\n");
}

const squeeze = (text) => text.replace(/[\s'"]/g, "");

function isAbout(stated, printed) {
  const [wanted, found] = [stated, printed].map((text) => (text.match(NUMBER) ?? []).map(Number));
  const isClose = (value, at) => Math.abs(found[at] - value) <= TOLERANCE * Math.abs(value);
  return wanted.length === found.length && wanted.every(isClose);
}

function isTrue(comment, printed) {
  if (DESCRIPTION.test(comment)) return true;
  if (comment.startsWith("about ")) return isAbout(comment, printed);
  const remarks = Array.from(comment.matchAll(/[,:] [a-z]+ /g), ({ index }) => index);
  return [comment.length, ...remarks].some((end) => squeeze(comment.slice(0, end)) === squeeze(printed));
}

/**
 * The comments after `console.log(…);` that `output`, from the program of `withLineMarks`, does not bear out. Spaces and
 * quotes are ignored. A comment is one of these:
 *
 * - all that its line prints, perhaps followed by a comma or a colon and a remark: `// 1, for a portrait`
 * - "about" and numbers, which must be right to within 5%: `// about [ 230, 124 ]`
 * - a description that starts with "the", "a", "an", "each" or "for example", which is not checked
 */
export function findMisstatements(code, output) {
  const prints = Array.from(output.matchAll(MARK), ([, line, text]) => ({ line: Number(line), text }));
  return code.split("\n").flatMap((source, index) => {
    const comment = source.match(/console\.log\(.*\); \/\/ (.*)/)?.[1];
    const printed = prints.flatMap(({ line, text }) => (line === index ? text.trim() : [])).join(" ");
    return comment === undefined || isTrue(comment, printed) ? [] : [`${source.trim()}, but it printed ${printed}`];
  });
}
