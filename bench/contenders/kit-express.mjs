import { kitRouter } from "@afford/chat-kit/express";
import { expressApp } from "./floor.mjs";
import { HOST, ordersKit } from "./kit.mjs";

export default function ({ tools }) {
  return { listener: expressApp(kitRouter(ordersKit(tools), HOST)) };
}
