// Runs before every test file of the package: the tests of a file share one Chromium.
import { afterAll } from "vitest";
import { closeChromium } from "../hosts/pages.js";

afterAll(closeChromium);
