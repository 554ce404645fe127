// node examples/recommend-items.js [BASKETS [ITEM...]]
// Completes shopping baskets, from a file with one basket on each line and commas between its items. Playlists and
// visits work as well as baskets. With no file it makes up a grocer's sales.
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
function madeUpBaskets(count = 1000) {
  const draws = nd.scope(() => nd.defaultRng(1).uniform([count, 6]).toTypedArray());
  return Array.from({ length: count }, (_, row) =>
    MEALS[row % MEALS.length].filter((_, column) => draws[row * 6 + column] < 0.6),
  );
}

/** @param {string} path */
function readBaskets(path) {
  /** @param {string} line */
  const itemsOf = (line) => [...new Set(line.split(",").flatMap((item) => item.trim() || []))];
  return readFileSync(path, "utf8").split("\n").map(itemsOf);
}

const [path, ...chosen] = process.argv.slice(2);
const baskets = path ? readBaskets(path) : madeUpBaskets();

// One basket in five is held out, to see how good the suggestions are.
const training = baskets.filter((_, place) => place % 5 > 0);
const heldOut = baskets.filter((basket, place) => place % 5 === 0 && basket.length > 1);

// The order within a basket means nothing, so every item in it counts as context.
const options = { dim: 32, epochs: 10, minCount: 2, sample: 0, deterministic: true };
const model = await train(training, { ...options, window: "all" });
const { vectors } = model;

/** @param {{ key: string }[]} found */
const listed = (found) => found.map(({ key }) => key).join(", ");

// `predict` finds what is bought with a cart, and `similar` what is bought in place of it. Keys come commonest first.
for (const cart of chosen.length > 0 ? [chosen] : vectors.keys.slice(0, 4).map((item) => [item])) {
  console.log(`With ${cart.join(" + ")}: ${listed(model.predict(cart, { k: 3 }))}`);
  console.log(`  in place of it: ${listed(vectors.similar({ positive: cart }, { k: 3 }))}`);
}

// Each item of each basket is hidden in turn, and looked for among ten suggestions for the rest.
const trials = heldOut.flatMap((basket) =>
  basket.map((hidden) => ({ hidden, cart: basket.filter((item) => item !== hidden && vectors.has(item)) })),
);
/** @param {(cart: string[]) => string[]} suggest */
function shareFoundBy(suggest) {
  const found = trials.filter(({ hidden, cart }) => cart.length > 0 && suggest(cart).includes(hidden));
  return `${((100 * found.length) / Math.max(trials.length, 1)).toFixed(1)}%`;
}
const byModel = shareFoundBy((cart) => model.predict(cart, { k: 10 }).map(({ key }) => key));
const bySales = shareFoundBy((cart) =>
  vectors.keys
    .slice(0, 10 + cart.length)
    .filter((item) => !cart.includes(item))
    .slice(0, 10),
);
console.log(`Of ${trials.length} hidden items, the model found ${byModel}, and the list of best sellers ${bySales}.`);
