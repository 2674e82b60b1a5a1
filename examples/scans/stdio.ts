import { createKit } from "@afford/chat-kit";
import { defaultCard } from "@afford/chat-kit/card";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { scan, type Scans } from "./scan.ts";
import { work } from "./worker.ts";

const scans: Scans = new Map();
setInterval(() => work(scans), 1000);

serveKitStdio(createKit({ resources: [scan], ctx: scans, principal: () => "me" }), {
  name: "scans",
  version: "1.0.0",
  card: defaultCard(),
});
