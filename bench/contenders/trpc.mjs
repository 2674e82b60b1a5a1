import { initTRPC } from "@trpc/server";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { toolsByHand } from "../work/orders.mjs";
import { TOOL } from "../work/records.mjs";
import { directCall } from "../work/requests.mjs";

const t = initTRPC.create();

function routerOf(tools) {
  const procedureOf = ({ input, output, run }) =>
    t.procedure.input(input).output(output).query((call) => run(call.input));
  return t.router(Object.fromEntries(toolsByHand(tools).map((tool) => [tool.name, procedureOf(tool)])));
}

export function http({ tools }) {
  const router = routerOf(tools);
  // The override lets a query be posted, as every other contender's is.
  return {
    fetch: (req) => fetchRequestHandler({ endpoint: "/api/kit", req, router, allowMethodOverride: true }),
  };
}

export function direct({ tools }) {
  return { call: directCall(t.createCallerFactory(routerOf(tools))({})[TOOL]) };
}
