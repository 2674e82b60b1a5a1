import { ChatKitError, createKit, defineCapability } from "@afford/chat-kit";
import { STATUS_BY_CODE } from "@afford/chat-kit/http";
import { toTrpcRouter } from "@afford/chat-kit/trpc";
import { createTRPCClient, httpSubscriptionLink } from "@trpc/client";
import { initTRPC, TRPCError } from "@trpc/server";
import { afterEach, describe, expect, it } from "#testing";
import { EventSource } from "eventsource";
import { z } from "zod";
import { createDiary } from "../../fixtures/diary.ts";
import { count, invoices, SECRET } from "../../fixtures/invoices.ts";
import { gate } from "../../support/promises.ts";
import { serveEdge } from "../../support/surfaces.ts";
import { serveTrpc } from "../../support/trpc.ts";

describe("a kit's tRPC router", () => {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((one) => one.close())));
  const keep = (one) => (open.push(one), one);
  const failureOf = (call: Promise<unknown>) =>
    call.then(() => Promise.reject(new Error("It succeeded")), (error) => error);

  it("stands beside your own procedures, and one refusal in a batch stops no other", async () => {
    const { kit, world } = invoices();
    const { clientFor, heard } = keep(await serveTrpc(kit));
    const client = clientFor("ada");
    const pays = await Promise.allSettled([1, 2, 3].map(() => client.invoicePay.mutate({ id: "i2" })));
    expect(pays.map(({ value, reason }) => value?.state ?? reason.data.kit.code).sort())
      .toEqual(["ILLEGAL_TRANSITION", "ILLEGAL_TRANSITION", "paid"]);
    expect([heard.requests, count(world, "execute"), await client.health.query()]).toEqual([1, 1, "fine"]);
    expect((await client.invoiceList.query()).items.length).toBeGreaterThan(0);
  });

  it("gives each refusal its status, on the wire and to tRPC's onError, and no stack", async () => {
    const { url, heard, clientFor } = keep(await serveTrpc(invoices().kit));
    for (const [code, status] of Object.entries(STATUS_BY_CODE)) {
      const { data } = await failureOf(clientFor("ada").fail.query({ code }));
      expect([data.httpStatus, data.kit.code, data.stack, heard.codes.at(-1)]).toEqual([
        status,
        code,
        undefined,
        data.code,
      ]);
    }
    expect((await fetch(`${url}/invoiceGet`)).status).toBe(401);
  });

  it("refuses a write that comes as a query or as another site's form", async () => {
    const calls = [];
    const { url } = keep(await serveTrpc(createDiary(({ surface }) => calls.push(surface)).kit));
    const body = new FormData();
    body.set("a", "b");
    const replies = await Promise.all([fetch(`${url}/note`), fetch(`${url}/note`, { method: "POST", body })]);
    expect([replies.map(({ status }) => status), calls]).toEqual([[405, 400], []]);
    await fetch(`${url}/note`, {
      method: "POST",
      body: "{}",
      headers: { "content-type": "application/json" },
    });
    expect(calls).toEqual(["trpc"]);
  });

  it("hides what `auth` throws, unless it is tRPC's own error", async () => {
    const failing = async (error) => {
      const { clientFor } = keep(await serveTrpc(invoices().kit, () => Promise.reject(error)));
      return await failureOf(clientFor("ada").invoiceList.query());
    };
    const hidden = await failing(new Error(SECRET));
    expect([hidden.data.kit.code, JSON.stringify([hidden.message, hidden.data]).includes(SECRET)]).toEqual([
      "INTERNAL",
      false,
    ]);
    expect((await failing(new TRPCError({ code: "UNAUTHORIZED" }))).data).toMatchObject({
      httpStatus: 401,
      own: true,
    });
  });

  describe("for a read with a chunk", () => {
    async function subscribe(work, onData = (_event, _subscription) => {}) {
      const declared = { readOnly: true, chunk: z.object({ word: z.string() }) };
      const { remote } = keep(await serveEdge(createDiary(work, { declared }).kit));
      const { url } = keep(await serveTrpc(remote));
      const client = createTRPCClient({ links: [httpSubscriptionLink({ url, EventSource })] });
      const [events, ended] = [[], gate()];
      const subscription = client.noteStream.subscribe(undefined, {
        onData: (event) => (events.push(event), onData(event, subscription)),
        onComplete: ended.open,
        onError: (error) => (events.push(error.data), ended.open()),
      });
      return { events, ended: ended.opened };
    }

    it("streams each report and then the result, also from a remote kit", async () => {
      const { events, ended } = await subscribe(async ({ progress }) => {
        for (const word of ["a", "b"]) await progress({ data: { word, secret: 1 } });
      });
      await ended;
      expect(events).toEqual([
        { progress: { data: { word: "a" } } },
        { progress: { data: { word: "b" } } },
        { result: expect.objectContaining({ resource: "note" }) },
      ]);
    });

    it("ends with the refusal of a read that fails midway", async () => {
      const { events, ended } = await subscribe(async ({ progress }) => {
        await progress({ message: "Begun" });
        throw new ChatKitError("CONFLICT", "Too late");
      });
      await ended;
      expect(events).toMatchObject([{ progress: { message: "Begun" } }, { kit: { code: "CONFLICT" } }]);
    });

    it("tells the read when its subscriber leaves", async () => {
      const left = gate();
      await subscribe(async ({ progress, signal }) => {
        signal.addEventListener("abort", () => left.open());
        await progress({ message: "Begun" });
        await left.opened;
      }, (_, subscription) => subscription.unsubscribe());
      await left.opened;
    });
  });

  it("runs your own middleware first", async () => {
    const t = initTRPC.create();
    const procedure = t.procedure.use(() =>
      Promise.reject(new TRPCError({ code: "FORBIDDEN", message: "Mine" }))
    );
    const router = toTrpcRouter(invoices().kit, { ...t, procedure }, { auth: () => ({ token: "ada" }) });
    await expect(router.createCaller({}).invoiceList()).rejects.toThrow("Mine");
  });

  it("has no subscription for a write, and throws on names that collide or a missing option", () => {
    const t = initTRPC.create();
    const auth = () => undefined;
    const write = createDiary(() => {}, { declared: { chunk: z.string() } }).kit;
    expect(Object.keys(toTrpcRouter(write, t, { auth })._def.procedures)).toEqual(["note"]);
    const capabilities = ["step_1", "step1"].map((name) =>
      defineCapability({ name, title: name, view: z.null(), execute() {} })
    );
    expect(() => toTrpcRouter(createKit({ capabilities, ctx: {}, principal: auth }), t, { auth })).toThrow(
      'two procedures would be named "step1"',
    );
    expect(() => toTrpcRouter(write, t, {})).toThrow("it needs `auth`");
    expect(() => toTrpcRouter(write, initTRPC, { auth })).toThrow("what initTRPC.create() returns");
  });
});
