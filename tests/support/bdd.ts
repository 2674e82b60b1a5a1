// What `#testing` is on every runtime: the part of Deno std's API that node:test and `expect` offer too.
import { createRequire } from "node:module";

export { after as afterAll, afterEach, before as beforeAll, beforeEach, describe, it } from "node:test";

// Bun would answer an import of "expect" with its own.
export const { expect } = createRequire(import.meta.url)("expect");
