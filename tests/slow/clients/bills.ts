// A kit with a list that is too long for a model, and a payment that needs confirmation.
import { createKit, defineResource } from "@afford/chat-kit";
import { z } from "zod";

export const BILL_IDS = Array.from({ length: 300 }, (_, index) => `b${index + 1}`);

/** A bill stays open when it is paid, so nothing but its confirmation stops a second payment. */
export function createBills(send: (id: string) => void) {
  const bills = BILL_IDS.map((id) => ({
    id,
    state: "open" as const,
    // Clients count bytes, and these characters take more than one.
    view: { payee: `Müller & Söhne 東京 ${id}`, cents: 1250 },
  }));
  const bill = defineResource({
    name: "bill",
    states: ["open"],
    view: z.object({ payee: z.string(), cents: z.int() }),
    load: (id) => bills.find((bill) => bill.id === id),
    list: {
      title: "Bills",
      description: "List all bills.",
      input: z.object({ due: z.iso.date().optional() }),
      execute: () => ({ items: bills }),
    },
    transitions: {
      pay: {
        from: "open",
        title: "Pay",
        description: "Send the money.",
        confirm: (_, { view }) => `Pay ${view.payee}?`,
        execute: (_, { id, current }) => (send(id), current),
      },
    },
  });
  return createKit({ resources: [bill], ctx: null, principal: () => "payer" });
}
