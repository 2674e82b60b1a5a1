import { createMcpFetchHandler } from "@afford/chat-kit/mcp";
import { kit } from "../../lib/kit.js";

const mcp = createMcpFetchHandler(kit, { name: "tickets", version: "1.0.0" });

export { mcp as DELETE, mcp as GET, mcp as OPTIONS, mcp as POST };
