import { cardPage } from "@afford/chat-kit/card";
import { USERS } from "./users.ts";

/** The product as a web page. Anyone may be any seeded user; a real product signs people in. */
export function webPage(userId: unknown): string {
  const user = USERS.find(({ id }) => id === userId) ?? USERS[0];
  return cardPage({
    baseUrl: "/api/kit",
    token: user.id,
    title: "Expense desk",
    links: USERS.map(({ id }) => ({ title: id, href: `/?user=${id}`, current: id === user.id })),
  });
}
