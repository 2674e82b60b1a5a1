// The desk as a Worker, with a record that has a lock.
import { createKit, defineResource } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import * as v from "valibot";
import { createDesk } from "../../fixtures/desk.ts";
import { fetchHost } from "../../fixtures/desk-fetch-host.ts";

const row = { state: "open", view: { payments: 0 } };
const bill = defineResource({
  name: "bill",
  states: ["open", "paid"],
  view: v.object({ payments: v.number() }),
  load: () => row,
  transitions: {
    pay: {
      from: "open",
      to: "paid",
      title: "Pay",
      async execute() {
        await new Promise((resolve) => setTimeout(resolve, 50));
        return Object.assign(row, { state: "paid", view: { payments: row.view.payments + 1 } });
      },
    },
  },
});
const bills = createHttpFetchHandler(createKit({ resources: [bill], ctx: {}, principal: () => "me" }), {
  basePath: "/bills",
  lint: false,
});
const desk = fetchHost(createDesk().kit);

export default {
  fetch: (request, env, context) =>
    (request.url.includes("/bills/") ? bills : desk.fetch)(request, env, context),
};
