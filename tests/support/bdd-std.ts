// What `#testing` is under `deno task test --conditions=deno-std`, which needs JSR.
export { afterAll, afterEach, beforeAll, beforeEach, describe, it } from "jsr:@std/testing@1/bdd";
export { expect } from "jsr:@std/expect@1";
