const COUNT = 1000;
const TOOLS_A_RESOURCE = 5;

/** `costCents` is in no view, so no reply may have it. */
const ORDERS = new Map(Array.from({ length: COUNT }, (_, n) => [`o${n}`, {
  title: `Order number ${n}`,
  cents: 100 + n,
  currency: "USD",
  owner: "reader",
  tags: ["office", "urgent"],
  costCents: 50,
}]));

const IDS = [...ORDERS.keys()];

export const find = (id) => ORDERS.get(id);

/** The resources that make so many tools. They count down, so the one that is called is declared last. */
export function resourceNames(tools) {
  const count = tools / TOOLS_A_RESOURCE;
  return Array.from({ length: count }, (_, index) => `order${count - 1 - index}`);
}

/** The tool that is called. */
export const TOOL = "order0_quote";

/** The arguments of the nth call. */
export function argumentsOf(n) {
  return { id: IDS[n % COUNT], currency: "EUR", quantity: 1 + n % 7 };
}

/** Throws unless this is the view that the nth call asks for. */
export function checkView(view, n) {
  const cents = (100 + n % COUNT) * (1 + n % 7);
  if (
    view.cents !== cents || view.currency !== "EUR" || view.tags.length !== 2 ||
    "costCents" in view
  ) {
    throw new Error(`Call ${n} should have ${cents} cents in EUR and no cost: ${JSON.stringify(view)}`);
  }
}
