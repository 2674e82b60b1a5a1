// @ts-types="@types/express"
import type { RequestHandler } from "express";
import { pageWithUsers } from "./choose-user.ts";
import { USERS } from "./users.ts";

/** The product as a web page. */
export function webPage(defaultUser?: string): RequestHandler {
  const users = USERS.map(({ id }) => ({ id, title: id }));
  return pageWithUsers({ title: "Expense desk", cookie: "expenses_user", users, defaultUser });
}
