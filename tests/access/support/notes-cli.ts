// The notes product as a command, for a caller with no scopes. `onCall` writes to stderr.
import process from "node:process";
import { runCli } from "@afford/chat-kit/cli";
import { notes } from "./notes.ts";

const { kit } = notes({ scoped: true, onCall: (event) => console.error(JSON.stringify(event)) });
process.exitCode = await runCli(kit, { name: "notes", argv: process.argv.slice(2), auth: { token: "ada" } });
