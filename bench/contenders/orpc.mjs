import { createRouterClient, os } from "@orpc/server";
import { RPCHandler } from "@orpc/server/fetch";
import { toolsByHand } from "../work/orders.mjs";
import { TOOL } from "../work/records.mjs";
import { directCall } from "../work/requests.mjs";

function routerOf(tools) {
  const procedureOf = ({ input, output, run }) =>
    os.input(input).output(output).handler((call) => run(call.input));
  return Object.fromEntries(toolsByHand(tools).map((tool) => [tool.name, procedureOf(tool)]));
}

export function http({ tools }) {
  const handler = new RPCHandler(routerOf(tools));
  return { fetch: async (request) => (await handler.handle(request, { prefix: "/api/kit" })).response };
}

/** The procedure's client is taken once, since the router's proxy makes a new one each time it is asked. */
export function direct({ tools }) {
  return { call: directCall(createRouterClient(routerOf(tools))[TOOL]) };
}
