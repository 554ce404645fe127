// Runs the manual's samples one after another in one process, since starting one for each would take most of the time.
// For each folder that it is sent, it runs the main.js there and answers with what that printed.
import { pathToFileURL } from "node:url";
import { format } from "node:util";
import { shutdown } from "ndwasm";

process.on("message", async (folder) => {
  const answer = { stdout: "", stderr: "" };
  const printTo =
    (stream) =>
    (...values) => {
      answer[stream] += `${format(...values)}\n`;
    };
  Object.assign(console, { log: printTo("stdout"), warn: printTo("stderr"), error: printTo("stderr") });
  process.chdir(folder);
  await import(pathToFileURL("main.js")).catch(console.error);
  // The next sample must find no arrays, stashes or threads.
  shutdown();
  process.send(answer);
});
