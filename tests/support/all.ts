// Runs the named test files in one process. Node would start one for each, which takes longer than the tests.
import process from "node:process";
import { pathToFileURL } from "node:url";

for (const file of process.argv.slice(2)) await import(pathToFileURL(file).href);
