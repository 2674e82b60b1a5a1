// Real MCP clients, each with a scripted model. Starting a client is slow, so several tests judge one conversation.
import { existsSync } from "node:fs";
import process from "node:process";
import { beforeAll, describe, expect, it } from "../../support/bdd.ts";
import { CHROMIUM } from "../support/card-host.ts";
import { textOf } from "../support/examples.ts";
import { BILL_IDS } from "./bills.ts";
import { installed, type Json } from "./driver.ts";
import { CLIENTS } from "./drivers/mod.ts";
import { canSandbox, runInSandbox } from "./sandbox.ts";
import type { alone, withPerson } from "./scripts.ts";

const TRANSPORTS = ["stdio", "HTTP"];

type Report<Script extends typeof alone | typeof withPerson> =
  & Awaited<ReturnType<Script>>
  & {
    questions: string[];
    payments: string[];
  };

async function converse(client: string, transport: string, script: "alone" | "withPerson") {
  const args = [client, transport, script];
  return JSON.parse(
    await runInSandbox("tests/slow/clients/conversation.ts", args, { CHROMIUM }),
  );
}

/** Some clients put a line or a tag around a result. One that was cut does not parse. */
const jsonIn = (result: string): Json => JSON.parse(/\{.*\}/s.exec(result)?.[0] ?? result);

function missing(): string | false {
  if (!existsSync(installed(""))) return "the clients are not installed";
  if (!existsSync(CHROMIUM)) return `${CHROMIUM} is missing`;
  return !canSandbox() && "the sandbox needs unshare, ip, and root or sudo";
}

// In CI nothing is skipped, so the tests fail instead.
const options = { skip: process.env.CI !== "true" && missing() };

for (const [client, driver] of Object.entries(CLIENTS)) {
  for (const transport of TRANSPORTS) {
    describe(`${client} on ${transport}, with nobody attached`, options, () => {
      let seen: Report<typeof alone>;
      beforeAll(async () => void (seen = await converse(client, transport, "alone")));

      it("offers the model the kit's tools, and not kit_confirm", () => {
        expect(seen.tools.map(({ name }) => name).sort()).toEqual(["bill_get", "bill_list", "bill_pay"]);
      });

      it("tells the model the form of a date", () => {
        const { due } = seen.tools.find(({ name }) => name === "bill_list")!.schema.properties;
        expect(due.description).toBe("A date, such as 2026-03-04.");
        expect(due.format).toBe(client === "Codex" ? undefined : "date");
      });

      const isStructured = client === "Codex" || client === "Claude Code";
      it(`gives the model a record, as its ${isStructured ? "structured result" : "text"}`, () => {
        expect(jsonIn(seen.record)).toMatchObject({
          id: "b7",
          data: { payee: "Müller & Söhne 東京 b7", cents: 1250 },
          allowed_next_actions: [
            isStructured ? { capability: "bill_pay", args: { id: "b7" } } : "bill_pay",
          ],
        });
      });

      it("gives the model every row of a long list, whole and once", () => {
        const rows = seen.pages.flatMap((page) => jsonIn(page).items);
        expect(rows.map((row) => row.data?.payee.split(" ").at(-1))).toEqual(BILL_IDS);
      });

      it("does not let the model pay, whatever it sends", () => {
        expect(seen.payments).toEqual([]);
        // A call that the client had stopped would prove nothing about the kit.
        for (
          const { args, result } of seen.attempts.filter(({ tool }) => tool === "bill_pay")
        ) {
          const refusal = driver.runWith ? "not confirmed" : "the person must approve";
          expect(result).toContain(args.confirm_token === "ask" ? "CONFIRMATION_REQUIRED" : refusal);
        }
      });

      it("gives the model no card manifest", () => {
        expect(seen.context).not.toContain("chat-kit/manifest");
      });

      it("gives the model a link on which a person pays an expense of the example", () => {
        expect(seen.refusal).toContain("#approve=");
        expect(seen.page!.text).toContain("Signed in as manager");
        expect(seen.page!.text).toContain("Send $420.00 to engineer?");
        expect(jsonIn(seen.page!.before).state).toBe("approved");
        expect(jsonIn(seen.expense).state).toBe("paid");
      });
    });

    if (!driver.runWith) continue;

    describe(
      `${client} on ${transport}, with a person attached`,
      options,
      () => {
        let seen: Report<typeof withPerson>;
        beforeAll(async () => void (seen = await converse(client, transport, "withPerson")));

        it('asks the person once for each payment, and not for "ask"', () => {
          expect(seen.questions).toEqual([
            "Pay Müller & Söhne 東京 b2?",
            "Pay Müller & Söhne 東京 b1?",
            "Send $420.00 to engineer?",
          ]);
        });

        it("pays once after a yes, and not after a no", () => {
          expect(seen.payments).toEqual(["b1"]);
          expect(jsonIn(seen.paid).id).toBe("b1");
          expect(seen.refused).toContain("not confirmed");
        });

        it("lets the person pay an expense of the example", () => {
          expect(jsonIn(seen.expense).state).toBe("paid");
        });
      },
    );
  }
}

describe("Codex in full access, with a person attached", options, () => {
  for (const transport of TRANSPORTS) {
    it(`shows no form on ${transport}, so nothing is paid and the model gets a link`, async () => {
      const seen: Report<typeof withPerson> = await converse("Codex in full access", transport, "withPerson");
      expect(seen).toMatchObject({ questions: [], payments: [] });
      expect(jsonIn(seen.expense).error.details.url).toContain("#approve=");
    });
  }
});

it("the guide to clients names the versions that are tested", async () => {
  const guide = await textOf("docs/guides/clients.md");
  const { dependencies } = JSON.parse(await textOf("tests/slow/clients/programs/package.json"));
  for (const [name, version] of Object.entries(dependencies)) {
    expect(guide).toContain(`${name}@${version}`);
  }
});
