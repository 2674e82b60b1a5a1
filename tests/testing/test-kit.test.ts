import { describe, expect, it } from "#testing";
import {
  createTestClient,
  expectEnvelope,
  expectList,
  expectRefusal,
  flatPayload,
  invalidInputFixture,
  isRefusal,
  isSuccess,
  race,
  successFixture,
  unknownActionFixture,
} from "@afford/chat-kit/testing";
import { ADA, invoices } from "../fixtures/invoices.ts";

describe("the test kit", () => {
  it("has fixtures that are what a real kit answers", async () => {
    const client = await createTestClient(invoices().kit, { auth: ADA, tools: "grouped" });
    const [got, invalid, unknown] = await Promise.all(
      [{ action: "get", id: "i1" }, { action: "get" }, { action: "x" }].map((args) =>
        client.call("invoice", args)
      ),
    ).finally(client.close);
    expect(successFixture(expectEnvelope(got))).toEqual(got);
    expect(invalidInputFixture()).toEqual(invalid);
    expect(unknownActionFixture("x", ["get", "list", "create", "send", "note", "pay", "settle", "status"]))
      .toEqual(unknown);
  });

  it("has guards that tell answers apart, and say what they got", () => {
    const [good, bad] = [successFixture(), invalidInputFixture()];
    expect([isSuccess(good), isSuccess(bad), isRefusal(good), isRefusal(bad), isRefusal(bad, "CONFLICT")])
      .toEqual([true, false, false, true, false]);
    expect(() => expectEnvelope(bad)).toThrow("Expected an envelope, received: INVALID_INPUT: id: required");
    expect(() => expectList(good)).toThrow("Expected a list");
    expect(() => expectRefusal(bad, "CONFLICT")).toThrow("Expected CONFLICT");
  });

  it("connects a caller who is not signed in, so that their refusal can be tested", async () => {
    const client = await createTestClient(invoices().kit);
    expect(
      isRefusal(await client.call(flatPayload("invoice", "list")).finally(client.close), "UNAUTHENTICATED"),
    ).toBe(true);
  });

  it("shows a race that more than one call wins, and passes on a fault of the test's own", async () => {
    const { kit } = invoices();
    expect((await race(5, () => kit.call("invoice_note", { id: "i2" }, ADA))).won).toHaveLength(5);
    await expect(race(2, () => Promise.reject(new Error("typo")))).rejects.toThrow("typo");
  });
});
