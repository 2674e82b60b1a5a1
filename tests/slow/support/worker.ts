// The desk as a Worker, with a record that has a lock and a timer.
import { createKit, defineResource } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import * as v from "valibot";
import { createDesk } from "../../fixtures/desk.ts";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";

const row = { state: "open", view: { payments: 0, receipts: 0, next_receipt: 0 } };
const bill = defineResource({
  name: "bill",
  states: ["open", "paid"],
  view: v.object({ payments: v.number(), receipts: v.number(), next_receipt: v.nullable(v.number()) }),
  load: () => row,
  transitions: {
    pay: {
      from: "open",
      to: "paid",
      title: "Pay",
      async execute() {
        await new Promise((resolve) => setTimeout(resolve, 50));
        return Object.assign(row, { state: "paid", view: { ...row.view, payments: row.view.payments + 1 } });
      },
    },
    send_receipt: {
      from: "paid",
      title: "Send the receipt",
      due: ({ view }) => view.receipts ? view.next_receipt : 0,
      async execute() {
        await new Promise((resolve) => setTimeout(resolve, 50));
        const receipts = row.view.receipts + 1;
        const next_receipt = receipts < 2 ? Date.now() + 300 : null;
        return Object.assign(row, { view: { ...row.view, receipts, next_receipt } });
      },
    },
  },
});
const kit = createKit({ resources: [bill], ctx: {}, principal: () => "me", system: () => "system" });
const bills = createHttpFetchHandler(kit, { basePath: "/bills", lint: false });
const desk = fetchHost(createDesk().kit);

export default {
  fetch: (request, env, context) =>
    (request.url.includes("/bills/") ? bills : desk.fetch)(request, env, context),
};
