import { cardPage } from "@afford/chat-kit/card";
// @ts-types="@types/express"
import type { RequestHandler } from "express";
import { type User, USERS } from "./users.ts";

/**
 * The product as a web page. Anyone may act as any seeded user; a real product signs people in.
 * `/?user=designer` stores the choice in a cookie, so that the links which people share don't name a user.
 */
export function webPage(defaultUser?: string): RequestHandler {
  return (request, response) => {
    const remembered = /(?:^|; *)expenses_user=([^;]*)/.exec(request.headers.cookie ?? "")?.[1];
    const user = findUser(request.query.user) ?? findUser(remembered) ?? findUser(defaultUser) ?? USERS[0];
    response.set("cache-control", "no-store");
    if (request.query.user !== undefined) {
      return response.cookie("expenses_user", user.id, { httpOnly: true, sameSite: "lax" }).redirect("/");
    }
    response.send(cardPage({
      baseUrl: "/api/kit",
      token: user.id,
      title: "Expense desk",
      links: USERS.map(({ id }) => ({ title: id, href: `/?user=${id}`, current: id === user.id })),
    }));
  };
}

function findUser(name: unknown): User | undefined {
  return USERS.find(({ id }) => id === name);
}
