// node examples/search-notes.js [QUERY [FOLDER]]
// Finds the notes that are about a query, by learning a vector for each file. With no folder it searches the manual.
import process from "node:process";
import { fileURLToPath } from "node:url";
import { trainDocuments } from "ndwasm/embeddings";

const manual = fileURLToPath(new URL("docs", import.meta.resolve("ndwasm/package.json")));
const [query = "eigenvalues of a symmetric matrix", folder = manual] = process.argv.slice(2);

// A folder of notes is a small corpus, so every word is kept and read many times.
const options = { dim: 64, minCount: 1, epochs: 40, deterministic: true };
const model = await trainDocuments(folder, { ...options, extensions: ["md", "txt", "org", "rst"] });
const wanted = model.infer(query);

console.log(`Of ${model.documents.size} notes, the nearest to "${query}":`);
for (const { key, score } of model.documents.similar(wanted, { k: 5 })) console.log(`${score.toFixed(2)}  ${key}`);
