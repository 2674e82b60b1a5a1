import { describe, expect, it } from "#testing";
import { STATUS_BY_CODE } from "@afford/chat-kit/http";
import { ERAS, stdioClient } from "../support/clients.ts";
import { invoices, SECRET } from "../fixtures/invoices.ts";
import { direct, mcp, type Surface, SURFACES } from "../support/surfaces.ts";

/** Successes of every kind, and every error code. Only "ada" writes, since on stdio each caller has a process. */
async function walk(surface: Surface) {
  const answers: Awaited<ReturnType<Surface["call"]>>[] = [];
  const call = async (name: string, args: unknown, token = "ada") => {
    answers.push(await surface.call(name, args, token));
    return answers.at(-1)!.body;
  };
  try {
    await call("invoice_pay", { id: "i2" }, "clerk");
    await call("invoice_pay", { id: "i2" }, "broke");
    await call("invoice_list", {});
    await call("invoice_create", { payee: "Ünï 😀", cents: "1,5" });
    await call("invoice_create", { payee: "Ünï 😀", cents: "15", idempotency_key: "k" });
    await call("invoice_create", { payee: "Ünï 😀", cents: 15, idempotency_key: "k" });
    await call("invoice_get", { id: "i9" });
    await call("invoice_pay", { id: "i4" });
    await call("invoice_send", { id: "i4", if_version: 1 });
    await call("invoice_status", { id: "i4" });
    await call("invoice_note", { id: "i4", if_version: 1 });
    const [confirmed] = (await call("invoice_settle", { id: "i4" })).error.allowed_next_actions;
    await call(confirmed.capability, confirmed.args);
    await call("fail", {});
    for (const code of ["RATE_LIMITED", "UNAVAILABLE", "FROM_A_LATER_RELEASE"]) await call("fail", { code });
  } finally {
    await surface.close();
  }
  return JSON.parse(
    JSON.stringify(answers),
    (key, value) => key === "at" || key === "error_id" ? typeof value : value,
  );
}

const expected = () => walk(direct(invoices().kit));

describe("one walk", () => {
  it("meets every error code, and no secret", async () => {
    const answers = await expected();
    const codes = new Set(answers.map(({ body }) => body.error?.code));
    // MCP over HTTP answers this one with a status, not a result; it has a test below.
    expect(Object.keys(STATUS_BY_CODE).filter((code) => !codes.has(code))).toEqual(["UNAUTHENTICATED"]);
    expect(answers.map(({ body }) => body.state).filter(Boolean)).toEqual([
      "draft",
      "draft",
      "sent",
      "sent",
      "paid",
    ]);
    expect(JSON.stringify(answers)).not.toContain(SECRET);
  });

  for (const [name, open] of Object.entries(SURFACES)) {
    it(`gives the same envelopes, text and errors: ${name}`, async () => {
      expect(await walk(await open(invoices().kit))).toEqual(await expected());
    });

    it(`refuses a caller whom principal refuses: ${name}`, async () => {
      let known = true;
      const surface = await open(invoices({ principal: () => known ? { id: "ada" } : null }).kit);
      await surface.call("invoice_get", { id: "i1" }, "ada");
      known = false;
      const answer = await surface.call("invoice_get", { id: "i1" }, "ada").catch((error) => error);
      await surface.close();
      if (name.startsWith("MCP")) {
        expect(`${answer.status ?? answer.code} ${answer.name}`).toMatch(/401|Unauthorized/);
      } else expect(answer.body).toEqual({ error: { code: "UNAUTHENTICATED", message: "Sign in first" } });
    });
  }

  for (const era of ERAS) {
    it(`gives the same envelopes, text and errors: stdio, ${era} client`, async () => {
      const surface = mcp((TOKEN) =>
        stdioClient(era, "tests/fixtures/invoices-stdio.ts", { env: { TOKEN, CONFIRM_BY: "model" } })
      );
      expect(await walk(surface)).toEqual(await expected());
    });
  }
});
