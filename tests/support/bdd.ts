// node:test and Jest's `expect`, under Deno std's names. The slow suites import this file, and may use all of both.
import { createRequire } from "node:module";

export { after as afterAll, afterEach, before as beforeAll, beforeEach, describe, it } from "node:test";

// Bun would answer an import of "expect" with its own.
export const { expect } = createRequire(import.meta.url)("expect");
