// `deno test` loads the SDKs and schema libraries anew for each file, which takes as long as the tests do.
// So `npm test` runs the suite as two files, one for each of two cores. Any test file also runs alone.
import { readdirSync } from "node:fs";

const tests = new URL("../", import.meta.url);

/** Registers the tests of every second file, from the first or from the second. */
export async function loadHalf(half: 0 | 1) {
  const files = readdirSync(tests).filter((name) => name !== "slow").flatMap((name) =>
    name.includes(".")
      ? name
      : readdirSync(new URL(name, tests), { recursive: true }).map((path) => `${name}/${path}`)
  ).filter((path) => path.endsWith(".test.ts"));
  for (const [index, file] of files.sort().entries()) {
    if (index % 2 === half) await import(new URL(file, tests).href);
  }
}
