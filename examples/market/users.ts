/** The tenants. Refunds of one payment that add up to more than `refundLimit` need a second person. */
export const SHOPS = {
  alder: { currency: "EUR", refundLimit: 100_00 },
  birch: { currency: "USD", refundLimit: 50_00 },
};
export type Shop = keyof typeof SHOPS;

export interface User {
  id: string;
  shop: Shop;
  role: "manager" | "clerk" | "operator" | "provider" | "system";
}

/** The seeded users. In this example a user's id is their token; a real product uses `jwtAuth`. */
export const USERS: User[] = [
  { id: "ada", shop: "alder", role: "manager" },
  { id: "amir", shop: "alder", role: "manager" },
  { id: "alex", shop: "alder", role: "clerk" },
  { id: "bea", shop: "birch", role: "manager" },
  { id: "ben", shop: "birch", role: "clerk" },
  { id: "olga", shop: "alder", role: "operator" },
];

/** The user that the payment provider's webhook acts as. Nobody can sign in as this user. */
export const providerOf = (shop: Shop): User => ({ id: "provider", shop, role: "provider" });

/** The user that runs the transitions that are `due`. Nobody can sign in as this user. */
export const systemOf = (shop: Shop): User => ({ id: "system", shop, role: "system" });
