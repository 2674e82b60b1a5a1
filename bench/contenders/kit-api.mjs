import assert from "node:assert/strict";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { argumentsOf, checkView, resourceNames, TOOL } from "../work/records.mjs";
import { directCall } from "../work/requests.mjs";
import { AUTH, HOST, ordersKit } from "./kit.mjs";

export function http({ tools }) {
  return { fetch: createHttpFetchHandler(ordersKit(tools), HOST) };
}

export function direct({ tools }) {
  const kit = ordersKit(tools);
  return { call: directCall((args) => kit.call(TOOL, args, AUTH), (envelope) => envelope.data) };
}

/** Goes round every resource and record, with one write in five, so that whatever is kept for them shows. */
export function mixed({ tools }) {
  const kit = ordersKit(tools);
  const resources = resourceNames(tools);
  return {
    async call(n) {
      const resource = resources[Math.floor(n / 997) % resources.length];
      const args = argumentsOf(n);
      if (n % 997 % 5) {
        return checkView((await kit.call(`${resource}_quote`, args, AUTH)).data, n);
      }
      const { id } = await kit.call(`${resource}_revise`, { id: args.id, title: "Revised" }, AUTH);
      assert.equal(id, args.id);
    },
  };
}
