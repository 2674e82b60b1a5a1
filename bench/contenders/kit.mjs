import { createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";
import { descriptionOf, quote, schemas } from "../work/orders.mjs";
import { find, resourceNames } from "../work/records.mjs";

const { defineResource } = initKit();

export const AUTH = { token: "reader" };

/** Lint would only say that there are too many tools. Every other option is the default. */
export const HOST = { name: "orders", version: "1.0.0", lint: false };

function orderResource(name) {
  const { view, fields } = schemas();
  const tool = (action) => ({
    title: action,
    description: descriptionOf(action),
    input: z.object(fields[action]),
  });
  const move = (action, from, to) => ({
    ...tool(action),
    from,
    to,
    execute: (_, { current }) => ({ state: to, view: current.view }),
  });
  return defineResource({
    name,
    states: ["draft", "submitted", "approved"],
    view,
    load: (id) => ({ state: "draft", view: find(id) }),
    queries: {
      quote: { ...tool("quote"), execute: (input, { current }) => ({ view: quote(current.view, input) }) },
    },
    transitions: {
      revise: move("revise", "draft", "draft"),
      submit: move("submit", "draft", "submitted"),
      approve: move("approve", "submitted", "approved"),
    },
  });
}

/** A kit with so many tools. */
export function ordersKit(tools) {
  const resources = resourceNames(tools).map(orderResource);
  return createKit({ resources, ctx: {}, principal: (auth) => auth?.token });
}
