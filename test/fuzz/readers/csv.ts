// The reader of tables.
import * as nd from "../../../src/index.js";
import { mutateText } from "../mutate.js";
import { sourceOf } from "./containers.js";

const FILES = [
  "name,x,y\ncat,1.5,2\ndog,NA,-3e2\n",
  '\xef\xbb\xbfReport;;\r\n;;\r\nname;x;y\r\n"a;b";1,5;1.234,5\r\n"c\r\n""d""";2;\r\n',
  "id\tcode\tlarge\n1\t007\t9007199254740993\n2\t'=x\t18446744073709551615\n",
  "# made by savetxt\n1.0e+00,2.5\n3,inf\n",
  ',0,1\r0,"1,234.5",True\r1,2,False\r',
];
const WORDS = [...",;\t|\"'\r\n.#-", '""', "\r\n", "NA", "007", "1,234", "1.234", "1e999", "9".repeat(20), "sep=;\n"];
const OPTIONS = [
  { header: true },
  { header: false },
  { header: 3 },
  { decimal: "," },
  { delimiter: ";" },
  { dtype: "int64" },
  { dtype: "float16" },
  { dtype: "string" },
  { dtype: { x: "uint8" } },
  { encoding: "utf-16le" },
];

export function csv() {
  const run = async (file, dice) => {
    using table = await nd.loadCsv(sourceOf(dice, file), dice.oneIn(2) ? {} : dice.pick(OPTIONS));
    const lengths = Array.from(table.values(), (column) => (Array.isArray(column) ? column : column.toArray()).length);
    if (new Set(lengths).size > 1) throw new Error(`the columns have the lengths ${lengths}`);
  };
  const make = (dice) => mutateText(dice, dice.pick(FILES), WORDS);
  return { make, run, refusals: ["format", "limit", "unsupported", "argument"] };
}
