import { createKit, defineCapability } from "@afford/chat-kit";
import { z } from "zod";

/** A real app asks its identity provider. This one knows a single token. */
const USERS = new Map([["ada-token", "ada"]]);

function createTicketKit() {
  let taken = 0;
  const takeTicket = defineCapability({
    name: "take_ticket",
    title: "Take a ticket",
    description: "Gives the next number in the queue.",
    idempotencyKey: "optional",
    view: z.object({ number: z.number() }),
    execute: () => ({ data: { number: ++taken } }),
  });
  const countTickets = defineCapability({
    name: "count_tickets",
    title: "Count tickets",
    description: "Says how many tickets have been taken.",
    readOnly: true,
    view: z.object({ taken: z.number() }),
    execute: () => ({ data: { taken } }),
  });
  return createKit({ capabilities: [takeTicket, countTickets], principal: (auth) => USERS.get(auth?.token) });
}

// Pages get their own copy of this module, and a second kit would have locks and keys of its own.
export const kit = globalThis.ticketKit ??= createTicketKit();
