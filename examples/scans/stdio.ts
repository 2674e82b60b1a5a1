import { createKit } from "@afford/chat-kit";
import { defaultCard } from "@afford/chat-kit/card";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { scan, type Scans } from "./scan.ts";
import { work } from "./worker.ts";

const scans: Scans = new Map();
const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
setInterval(() => work(kit, scans), 1000);

serveKitStdio(kit, {
  name: "scans",
  version: "1.0.0",
  card: defaultCard(),
});
