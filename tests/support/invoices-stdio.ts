import process from "node:process";
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { invoices } from "./invoices.ts";

const { TOKEN: token, TOOLS } = process.env;
const tools = TOOLS === "grouped" ? TOOLS : "flat";
serveKitStdio(invoices().kit, { name: "invoices", version: "1.0.0", lint: false, tools, auth: { token } });
