import { cardPage } from "@afford/chat-kit/card";
// @ts-types="@types/express"
import type { RequestHandler } from "express";

interface PageOptions {
  title: string;
  /** The name of the cookie that holds the choice. */
  cookie: string;
  /** A user's id is their token. */
  users: { id: string; title: string }[];
  /** Who a person is until they choose. The default is the first user. */
  defaultUser?: string;
}

/**
 * A kit's web page, on which anyone may choose to be any seeded user. A real product signs people in.
 * The choice is kept in a cookie, so that an address which people share never names a user.
 */
export function pageWithUsers({ title, cookie, users, defaultUser }: PageOptions): RequestHandler {
  const find = (name: unknown) => users.find(({ id }) => id === name);
  return (request, response) => {
    response.set("cache-control", "no-store");
    if (request.query.user !== undefined) {
      // Only a click on the page itself chooses a user. A link from anywhere else does not.
      const chosen = request.get("sec-fetch-site") === "same-origin" && find(request.query.user);
      if (chosen) response.cookie(cookie, chosen.id, { httpOnly: true, sameSite: "lax" });
      return response.redirect("/");
    }
    const remembered = new RegExp(`(?:^|; *)${cookie}=([^;]*)`).exec(request.headers.cookie ?? "")?.[1];
    const user = find(remembered) ?? find(defaultUser) ?? users[0];
    const links = users.map(({ id, title }) => ({ title, href: `/?user=${id}`, current: id === user.id }));
    response.send(cardPage({ baseUrl: "/api/kit", token: user.id, title, links }));
  };
}
