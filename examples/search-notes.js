// node examples/search-notes.js [QUERY [FOLDER]]
// Finds the notes that are about a query, by learning a vector for each file. With no folder it searches the manual.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { trainDocuments } from "ndwasm/embeddings";

const manual = fileURLToPath(new URL("docs", import.meta.resolve("ndwasm/package.json")));
const [query = "eigenvalues of a symmetric matrix", folder = manual] = process.argv.slice(2);

// `trainDocuments(folder)` would take every file; this leaves out pictures and other attachments.
const notes = readdirSync(folder, { recursive: true, encoding: "utf8" })
  .filter((name) => /\.(md|txt|org|rst)$/i.test(name))
  .map((name) => ({ tag: name, text: readFileSync(join(folder, name), "utf8") }));

// A folder of notes is a small corpus, so every word is kept and read many times.
const model = await trainDocuments(notes, { dim: 64, minCount: 1, epochs: 40, deterministic: true });
const wanted = model.infer(query);

console.log(`Of ${model.documents.size} notes, the nearest to "${query}":`);
for (const { key, score } of model.documents.similar(wanted, { k: 5 })) console.log(`${score.toFixed(2)}  ${key}`);
