// The desk on stdio, in an app that is careless with stdout and has a timer running. It reports on stderr.
import process from "node:process";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { createDesk } from "./desk.ts";

const { kit, release } = createDesk((line) => {
  console.log(line);
  if (line !== "wrote noise") return;
  process.stdout.write("by-stdout ");
  console.info("by-info");
  console.debug("by-debug");
  console.dir("by-dir");
  console.table(["by-table"]);
  console.error("noise ends");
});

serveKitStdio(kit, {
  name: "desk",
  version: "1.0.0",
  lint: false,
  auth: { token: "owner" },
  shutdownTimeoutMs: Number(process.env.SHUTDOWN_MS ?? Infinity),
});
setInterval(() => {}, 1000);

// These run after the host's own listeners, so the call "a" ends only once the host has begun to stop.
for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => setTimeout(release, 20, "a"));
process.stdin.on("end", () => setTimeout(release, 20, "a"));
