// Copied into a project that has the package alone: a kit, its HTTP API and a remote kit in front of that.
import { createKit, defineCapability } from "@afford/chat-kit";
import { createHttpFetchHandler } from "@afford/chat-kit/http";
import { connectKit } from "@afford/chat-kit/remote";
import * as v from "valibot";

const double = defineCapability({
  name: "double",
  title: "Double a number",
  input: v.object({ value: v.number() }),
  view: v.number(),
  execute: ({ value }) => ({ data: value * 2 }),
});
const handler = createHttpFetchHandler(
  createKit({ resources: [], capabilities: [double], ctx: {}, principal: () => "me" }),
);
const remote = await connectKit({
  baseUrl: "http://localhost/api/kit",
  fetch: (url, init) => handler(new Request(url, init)),
});
console.log((await remote.call("double", { value: 21 })).data);
