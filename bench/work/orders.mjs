// The work that every contender does: parse the input, look an order up, and parse it on the way out.
import { z } from "zod";
import { find, resourceNames } from "./records.mjs";

const CURRENCIES = ["USD", "EUR", "GBP"];

/** Each resource's schemas are its own, as in a real product, so that no cache makes a thousand tools one. */
export function schemas() {
  return {
    view: z.object({
      title: z.string().min(1).max(200),
      cents: z.int().positive(),
      currency: z.enum(CURRENCIES),
      owner: z.string(),
      tags: z.array(z.string()),
    }),
    /** The fields of each tool's input, apart from `id`. */
    fields: {
      get: {},
      quote: { currency: z.enum(CURRENCIES), quantity: z.int().min(1).max(100) },
      revise: { title: z.string().min(1).max(200) },
      submit: {},
      approve: { note: z.string().optional() },
    },
  };
}

/** What the tool that is called does between the two parses. */
export function quote(order, { currency, quantity }) {
  return { ...order, currency, cents: order.cents * quantity };
}

export const descriptionOf = (action) => `Run "${action}" on one order, and show it as it then stands.`;

/** The kit's tools, as they would be written by hand. `run` takes parsed input and leaves its result unparsed. */
export function toolsByHand(count) {
  return resourceNames(count).flatMap((resource) => {
    const { view, fields } = schemas();
    return Object.entries(fields).map(([action, shape]) => ({
      name: `${resource}_${action}`,
      description: descriptionOf(action),
      input: z.object({ id: z.string().min(1), ...shape }),
      output: view,
      run: action === "quote" ? (input) => quote(find(input.id), input) : ({ id }) => find(id),
    }));
  });
}

/** The whole work, for contenders that parse nothing themselves. */
export function parseAndRun({ input, output, run }, args) {
  return output.parse(run(input.parse(args)));
}

/** Text and structured content. Not every framework sends what it has parsed, so the cost is left out here. */
export function toolResult(order) {
  const { costCents: _, ...view } = order;
  return { content: [{ type: "text", text: JSON.stringify(view) }], structuredContent: view };
}
