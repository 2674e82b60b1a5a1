// Runs the named test files in one process. Node would start one for each, which takes longer than the tests.
import process from "node:process";
import { it } from "node:test";
import { pathToFileURL } from "node:url";
import { gate } from "./promises.ts";

// No other test starts before this one ends. A library that was loaded in virtual time would keep its `Date`.
const loaded = gate();
it("loads every file first", () => loaded.opened);
for (const file of process.argv.slice(2)) await import(pathToFileURL(file).href);
loaded.open();
