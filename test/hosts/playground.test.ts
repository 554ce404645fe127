// The playground, in browsers. Its tests are in a folder, and run from this one file so that they share a browser.
// @module-tag slow
import "./playground/jobs.js";
import "./playground/files.js";
import "./playground/words.js";
import "./playground/arrays.js";
import "./playground/table.js";
import "./playground/model.js";
import "./playground/simulation.js";
import "./playground/access.js";
