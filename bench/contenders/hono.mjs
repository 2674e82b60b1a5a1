import { zValidator } from "@hono/zod-validator";
import { Hono } from "hono";
import { toolsByHand } from "../work/orders.mjs";

export default function ({ tools }) {
  const app = new Hono();
  for (const { name, input, output, run } of toolsByHand(tools)) {
    app.post(
      `/api/kit/${name}`,
      zValidator("json", input),
      (c) => c.json(output.parse(run(c.req.valid("json")))),
    );
  }
  return { fetch: app.fetch };
}
