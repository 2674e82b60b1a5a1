// The scans example with a card of its own. Build the card first: see card.ts.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createKit } from "@afford/chat-kit";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { scan, type Scans } from "../scans/scan.ts";
import { work } from "../scans/worker.ts";

const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Scan</title>
<style>
  body { margin: 0; padding: 16px; font: 14px system-ui }
  h1 { margin: 0; font-size: 16px }
  progress { width: 100%; margin-top: 12px }
</style>
<main><h1>Waiting</h1><progress max="100" aria-label="Progress"></progress><p role="alert"></p><footer></footer></main>
<script type="module">${readFileSync(new URL("dist/card.js", import.meta.url), "utf8")}</script>`;

// Chat apps cache a card by its URI, so the URI must change whenever the page does.
const uri = `ui://scans/card-${createHash("sha256").update(html).digest("hex").slice(0, 12)}.html`;

const scans: Scans = new Map();
const kit = createKit({ resources: [scan], ctx: scans, principal: () => "me" });
setInterval(() => work(kit, scans), 250);

serveKitStdio(kit, {
  name: "scans",
  version: "1.0.0",
  card: { uri, name: "scan", html },
});
