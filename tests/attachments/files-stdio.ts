// Attaches the most that a result may, as text that JSON has to escape and as bytes.
import { serveKitStdio } from "@afford/chat-kit/mcp";
import { createFiles } from "./files.ts";

const { kit } = createFiles([
  { data: "\u0001".repeat(4 * 2 ** 20), mimeType: "text/plain" },
  { data: new Uint8Array(2 ** 20), mimeType: "image/png" },
]);
serveKitStdio(kit, { name: "files", version: "1.0.0", lint: false });
