// A kit with every kind of field, for the tests of cards.
import { ChatKitError, createKit, defineCapability, defineResource } from "@afford/chat-kit";
import { z } from "zod";

const Plan = z.object({
  title: z.string().min(1).refine((title) => title !== "Taken", "that title is taken"),
  starts: z.iso.date().meta({ title: "First day" }),
  meet_at: z.date().optional(),
  cabin: z.enum(["economy", "first_class"]).default("economy"),
  insured: z.boolean(),
  guests: z.int().min(1).nullable(),
  website: z.url().optional(),
  contact: z.object({ name: z.string().min(1), email: z.email() }).optional(),
  meals: z.array(z.enum(["breakfast", "dinner"])).optional(),
  legs: z.array(z.object({ to: z.string().min(1), km: z.number().multipleOf(0.5) }).meta({ title: "Leg" })),
  description: z.string().optional().meta({ description: "Anything else to know" }),
});

const Task = z.object({
  task: z.string().meta({ title: "To do" }),
  get steps() {
    return z.array(Task).optional();
  },
});

export const LISBON = {
  title: "Lisbon offsite",
  starts: "2027-03-04",
  meet_at: new Date("2027-03-04T09:30:00Z"),
  cabin: "first_class",
  insured: true,
  guests: 12000,
  website: "https://example.com/lisbon",
  contact: { name: "Front desk", email: "desk@example.com" },
  meals: ["breakfast", "dinner"],
  legs: [{ to: "Porto", km: 313.5 }, { to: "Faro", km: 1278 }],
  todo: { task: "Pack", steps: [{ task: "Find the passport" }] },
};

/** The caller "guest" may not see `trip_cancel`. `executed` has each write's input. */
export function createTrips(seed: object[] = [LISBON]) {
  const rows = new Map(seed.map((view, index) => [`t${index + 1}`, { state: "planned", view, version: 1 }]));
  const executed: unknown[] = [];
  const hooks = { beforeWrite: () => Promise.resolve() };
  async function save(id: string, state: string, input: object) {
    await hooks.beforeWrite();
    executed.push(input);
    const { view = {}, version = 0 } = rows.get(id) ?? {};
    rows.set(id, { state, view: { ...view, ...input }, version: version + 1 });
    return { id, ...rows.get(id) };
  }

  const trip = defineResource({
    name: "trip",
    states: ["planned", "booked", "cancelled"],
    view: Plan.extend({ todo: Task.optional() }),
    load: (id) => rows.get(id),
    list: {
      title: "Trips",
      execute: () => ({ items: [...rows].map(([id, row]) => ({ id, ...row })), next_cursor: null }),
    },
    create: {
      title: "Plan a trip",
      input: Plan,
      idempotencyKey: "required",
      execute: (plan) => save(`t${rows.size + 1}`, "planned", plan),
    },
    transitions: {
      book: {
        from: "planned",
        to: "booked",
        title: "Book",
        intent: "primary",
        execute: (_, { id }) => save(id, "booked", {}),
      },
      rename: {
        from: "planned",
        to: "planned",
        title: "Rename",
        input: Plan.pick({ title: true }),
        execute: (input, { id }) => save(id, "planned", input),
      },
      cancel: {
        from: ["planned", "booked"],
        to: "cancelled",
        title: "Call off",
        intent: "destructive",
        confirm: "Call off this trip?",
        execute: (_, { id }) => save(id, "cancelled", {}),
      },
    },
  });

  const dot =
    '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><circle cx="12" cy="12" r="9"/></svg>';
  const brochure = defineCapability({
    name: "brochure",
    title: "Brochure",
    readOnly: true,
    view: z.object({ pages: z.int() }),
    execute: () => ({
      data: { pages: 2 },
      attachments: [
        { data: dot, mimeType: "image/svg+xml", name: "map.svg" },
        { data: "Olá <b>Lisboa</b>", mimeType: "text/plain", name: "notes.txt" },
        { data: new Uint8Array([0, 255, 1]), mimeType: "application/pdf", name: "all.pdf" },
      ],
    }),
  });

  const kit = createKit({
    resources: [trip],
    capabilities: [brochure],
    ctx: {},
    principal(auth) {
      if (auth?.token === "nobody") throw new ChatKitError("UNAUTHENTICATED", "Who are you?");
      return auth?.token ?? "me";
    },
    visible: ({ name }, caller) => name !== "trip_cancel" || caller !== "guest",
  });
  return { kit, rows, executed, hooks };
}
