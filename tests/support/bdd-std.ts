// What `#testing` is under `deno test --no-lock --conditions=deno-std`.
export { afterAll, afterEach, beforeAll, beforeEach, describe, it } from "jsr:@std/testing@1/bdd";
export { expect } from "jsr:@std/expect@1";
