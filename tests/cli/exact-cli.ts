import process from "node:process";
import { runCli } from "@afford/chat-kit/cli";
import { z } from "zod";
import { echoKit } from "../support/echo.ts";

const input = z.strictObject({ n: z.int(), ids: z.array(z.int()), by: z.object({ age: z.int() }) });
process.exitCode = await runCli(echoKit(input, { repair: false }).kit, {
  name: "exact",
  argv: process.argv.slice(2),
});
