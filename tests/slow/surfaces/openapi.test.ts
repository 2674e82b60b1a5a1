import { execFile } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { openApiOf } from "@afford/chat-kit/http";
import { validate } from "@readme/openapi-parser";
import openapiTS, { astToString } from "openapi-typescript";
import { createExpensesKit } from "../../../examples/expenses/kit.ts";
import { createLibrary } from "../../fixtures/library.ts";
import { afterAll, beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { inRepo } from "../../support/processes.ts";
import { bearer, serveKit } from "../../support/servers.ts";

const run = promisify(execFile);

describe("OpenAPI, as other people's tools read it", () => {
  let servers: Record<"expenses" | "library", Awaited<ReturnType<typeof serveKit>>>;
  let folder: string;
  const served = async (name: keyof typeof servers, token: string) =>
    (await fetch(`${servers[name].api}/openapi.json`, { headers: bearer(token) })).json();

  beforeAll(async () => {
    servers = { expenses: await serveKit(createExpensesKit()), library: await serveKit(createLibrary()) };
    folder = mkdtempSync(join(tmpdir(), "chat-kit-"));
    symlinkSync(inRepo("tests/slow/node_modules"), join(folder, "node_modules"));
    writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
    for (const [name, token] of [["expenses", "manager"], ["library", "admin"]] as const) {
      writeFileSync(join(folder, `${name}.d.ts`), astToString(await openapiTS(await served(name, token))));
    }
    copyFileSync(inRepo("tests/slow/support/openapi-client.txt"), join(folder, "client.ts"));
  });
  afterAll(async () => {
    await Promise.all(Object.values(servers).map(({ close }) => close()));
    rmSync(folder, { recursive: true });
  });

  it("a validator accepts the example's document, and one with routes and recursive views", async () => {
    const declared = openApiOf(createLibrary(), {
      title: "Library",
      version: "1",
      baseUrl: "https://example.com",
    });
    for (
      const document of [await served("expenses", "manager"), await served("library", "reader"), declared]
    ) {
      expect(await validate(structuredClone(document))).toMatchObject({ valid: true, warnings: [] });
    }
  });

  it("that validator does refuse a broken document", async () => {
    const document = await served("library", "admin");
    document.paths["/books/{id}"].get.parameters.shift();
    expect((await validate(document)).valid).toBe(false);
  });

  it("generated types accept good calls, and refuse mistaken ones", async () => {
    const flags = "--noEmit --strict --module nodenext --target es2023 --skipLibCheck --types".split(" ");
    const tsc = inRepo("tests/slow/node_modules/typescript/bin/tsc");
    const { stdout } = await run(process.execPath, [tsc, ...flags, "node", "client.ts"], { cwd: folder })
      .catch((failure) => ({ stdout: failure.stdout || String(failure) }));
    expect(stdout).toBe("");
  });

  it("openapi-fetch walks the example from those types alone", async () => {
    const { walkExpenses } = await import(join(folder, "client.ts"));
    expect(await walkExpenses(servers.expenses.api)).toEqual({
      approved: ["e4"],
      asked: [428, "Send $420.00 to engineer?"],
      paid: ["paid", 42000],
      replayed: true,
      csv: expect.stringContaining('"e4","paid"'),
    });
  });

  it("what openapi-fetch puts in a path or a query arrives as it was given", async () => {
    const { walkLibrary, QUERY } = await import(join(folder, "client.ts"));
    expect(await walkLibrary(servers.library.api)).toEqual({
      found: { ...QUERY, limit: 10 },
      lent: ["a/b c", 14, "crime"],
      discarded: { isbn: "12", copies: 2 },
    });
  });
});
