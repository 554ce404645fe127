// The arrays suite's side in a browser.
import * as nd from "../../../dist/browser/index.js";
import { measure } from "./compare.js";

export default async function* (tasks) {
  for (const task of tasks) yield { name: task.name, seconds: await measure(nd, task) };
}
