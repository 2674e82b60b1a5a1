import assert from "node:assert/strict";
import { test } from "node:test";
import { lintKit } from "@afford/chat-kit";
import { createTestClient, expectEnvelope, expectRefusal, race, simulate } from "@afford/chat-kit/testing";
import { openKit } from "../src/open-kit.ts";

/** A real MCP client on an empty database, and the id of an invoice that it has created. */
async function setUp(user: string, onConfirm?: (question: string) => "accept" | "decline") {
  const client = await createTestClient(await openKit(":memory:"), { auth: { token: user }, onConfirm });
  const { id } = expectEnvelope(await client.call("invoice_create", { payee: "Acme", cents: 12_500 }));
  return { client, id };
}

test("only a manager approves an invoice", async (t) => {
  const { client, id } = await setUp("sam");
  t.after(() => client.close());

  expectRefusal(await client.call("invoice_approve", { id }), "FORBIDDEN");
});

test("an invoice is paid after a confirmation, and only once", async (t) => {
  // This function plays the person, who says no the first time.
  const questions: string[] = [];
  const { client, id } = await setUp("ada", (question) => {
    questions.push(question);
    return questions.length === 1 ? "decline" : "accept";
  });
  t.after(() => client.close());
  expectEnvelope(await client.call("invoice_approve", { id }));

  expectRefusal(await client.call("invoice_pay", { id }), "FORBIDDEN");
  assert.deepEqual(questions, ["Pay $125.00 to Acme?"]);

  const { won } = await race(20, () => client.call("invoice_pay", { id }));
  assert.equal(won.length, 1);
  assert.equal(expectEnvelope(await client.call("invoice_get", { id })).state, "paid");
});

// This explores the product by itself, and reports the fewest calls that break an invariant.
test("no order of calls lets a clerk decide on an invoice", async () => {
  const ada = { token: "ada" };
  const { unreached } = await simulate({
    callers: [ada, { token: "sam" }],
    runs: 30,
    async open() {
      const kit = await openKit(":memory:");
      async function clerksOnlyCreate() {
        for (const { id } of (await kit.call("invoice_list", {}, ada)).items) {
          const { entries } = (await kit.call("invoice_history", { id }, ada)).data;
          assert.ok(
            entries.every(({ caller, capability }) => caller !== "sam" || capability === "invoice_create"),
          );
        }
      }
      return { kit, invariants: { "a clerk only creates invoices": clerksOnlyCreate } };
    },
  });
  assert.deepEqual(unreached, []);
});

test("the tools are described well enough for a model", async () => {
  assert.deepEqual(lintKit(await openKit(":memory:")), []);
});
