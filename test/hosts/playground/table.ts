// The view of a CSV file.
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { cellsOf, drop, hasFocus, press, reusePage, see, seeMessage, textsOf, usedBytes } from "./driver.js";
import { RAIN } from "./samples.js";

async function openTable(page, name, contents) {
  await drop(page, { [name]: contents });
  await see(page, "#table-title", name);
}

test("a table reads the same however it was saved", async (context) => {
  const page = await reusePage(context);
  const german = RAIN.replaceAll(",", ";").replaceAll(".", ",");
  const used = [];
  for (const [name, contents] of Object.entries({
    "plain.csv": RAIN,
    "excel.csv": `\ufeffRain in May;;\r\n${german.replaceAll("\n", "\r\n")};;\r\n`,
    "german.txt": german,
    "quoted.csv.gz": gzipSync(RAIN.replaceAll(/[^,\n]+/g, '"$&"')),
    "unicode.tsv": Buffer.from(`\ufeff${RAIN.replaceAll(",", "\t")}`, "utf16le"),
  })) {
    await openTable(page, name, contents);
    expect(await cellsOf(page, "Rows"), name).toEqual([
      ["", "city", "mm", "days"],
      ["1", "Köln", "61.5", "12"],
      ["2", "Bonn", "", "9"],
      ["3", "Köln", "1020.25", "30"],
    ]);
    expect(await textsOf(page, "#columns > li"), name).toEqual([
      "citytextKöln2Bonn1Distinct2",
      "mmnumbersLeast61.5Mean540.88Greatest1020.25Missing1",
      "daysnumbersLeast9Mean17Greatest30",
    ]);
    used.push(await usedBytes(page));
  }
  expect(new Set(used).size).toBe(1);

  await drop(page, { "windows.csv": Buffer.from(german, "latin1") });
  await press(page, "Western: Köln");
  await see(page, "#table-title", "windows.csv");
  await see(page, "#rows", "Köln61.512");
});

test("what a table leaves in doubt is settled by the field that the message names, for that file alone", async (context) => {
  const page = await reusePage(context);
  await openTable(page, "thousands.csv", "item;price\ntea;1.234\n");
  await seeMessage(page, /Choose its “Decimal mark”.*"1.234" at line 2/s);
  expect(await hasFocus(page, "[name=decimal]")).toBe(true);
  await page.getByLabel("Decimal mark").selectOption("Comma");
  await see(page, "#rows", "tea1234");

  await openTable(page, "years.csv", "land,2024\nChad,1.5\n");
  await seeMessage(page, "Choose its “Column names”");
  await page.getByLabel("Column names").selectOption("First row");
  await see(page, "#rows", "land20241Chad1.5");

  await openTable(page, "report.csv", "city,rain\nname,mm\nBonn,2\nKiel,3\nJena,4\nTotal,9\n");
  await seeMessage(page, /“Row of units”.*line 2/s);
  await page.getByLabel("Row of units").selectOption("Leave out");
  await seeMessage(page, /Choose its “Last row”.*line 6/s);
  await page.getByLabel("Last row").selectOption("Leave out");
  await see(page, "#rows", /^cityrain1Bonn22Kiel33Jena4$/);

  await openTable(page, "ragged.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n");
  await seeMessage(page, /or correct the file.*line 3/s);
});

test("columns are found by name, rows come in pages, and a column of sentences can be trained on", async (context) => {
  const page = await reusePage(context);
  const names = Array.from({ length: 40 }, (_, column) => `c${column}`);
  const rows = Array.from({ length: 60 }, (_, row) => [
    ...names.map((_, column) => 100 * row + column),
    "the tea is hot",
  ]);
  await openTable(page, "wide.csv", [[...names, "Review"], ...rows].join("\n"));
  await see(page, "#columns-note", "24 of 41 columns");
  await page.getByLabel("Find columns by name").fill("c39");
  await press(page, "Next");
  await see(page, "#rows-title", "Rows 51 to 60 of 60");
  expect((await cellsOf(page, "Rows")).slice(0, 2)).toEqual([
    ["", "c39"],
    ["51", "5039"],
  ]);
  await page.getByLabel("Find columns by name").fill("review");
  await press(page, "Train on this column");
  await see(page, "#words-title", "4 words from the column “Review”");
});
