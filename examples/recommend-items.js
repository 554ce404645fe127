// node examples/recommend-items.js [BASKETS [ITEM...]]
// Suggests what goes with some items, from a file with one basket on each line and commas between its items. Playlists
// and visits work as well as baskets. With no file it makes up a grocer's sales.
import { readFileSync } from "node:fs";
import process from "node:process";
import * as nd from "ndwasm";
import { train } from "ndwasm/embeddings";

const MEALS = [
  ["spaghetti", "tomatoes", "basil", "parmesan", "olive oil", "garlic"],
  ["rice", "soy sauce", "ginger", "tofu", "spring onions", "garlic"],
  ["flour", "butter", "sugar", "eggs", "vanilla", "baking powder"],
  ["tortillas", "beans", "avocado", "limes", "chillies", "tomatoes"],
];

/** Each customer buys most of one meal. */
function madeUpBaskets() {
  const draws = nd.scope(() => nd.defaultRng(1).uniform([4000, 6]).toTypedArray());
  return Array.from({ length: 4000 }, (_, row) =>
    MEALS[row % MEALS.length].filter((_, column) => draws[row * 6 + column] < 0.6),
  );
}

/** @param {string} path */
function readBaskets(path) {
  /** @param {string} line */
  const itemsOf = (line) => line.split(",").flatMap((item) => item.trim() || []);
  return readFileSync(path, "utf8").split("\n").map(itemsOf);
}

const [path, ...chosen] = process.argv.slice(2);

// The order within a basket means nothing, so every item in it counts as context.
const options = { dim: 32, epochs: 10, minCount: 2, sample: 0, deterministic: true };
const { vectors } = await train(path ? readBaskets(path) : madeUpBaskets(), { ...options, window: "all" });

// Keys come commonest first.
const carts = chosen.length > 0 ? [chosen] : vectors.keys.slice(0, 8).map((item) => [item]);
for (const cart of carts) {
  const suggestions = vectors.similar({ positive: cart }, { k: 3 }).map(({ key }) => key);
  console.log(`${cart.join(" + ")}: ${suggestions.join(", ")}`);
}
