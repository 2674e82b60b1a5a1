import { serveKitStdio } from "@afford/chat-kit/mcp";
import { createJobs } from "./jobs.ts";

serveKitStdio(createJobs().kit, { name: "jobs", version: "1.0.0", lint: false });
