import { createKit, defineCapability, type Schema } from "@afford/chat-kit";
import { z } from "zod";
import { refusal } from "./promises.ts";

/** A kit whose one capability, a write unless `declared` says otherwise, answers with what its `execute` was given. */
export function echoKit(input: Schema, declared = {}, options = {}) {
  const seen: unknown[] = [];
  const execute = (data: unknown) => (seen.push(data), { data });
  const echo = defineCapability({
    name: "echo",
    title: "Echo",
    input,
    view: z.unknown(),
    execute,
    ...declared,
  });
  const kit = createKit({ capabilities: [echo], ctx: {}, principal: () => "me", ...options });
  return {
    kit,
    schema: kit.get("echo")!.input_schema,
    parsed: (args: unknown) => kit.call("echo", args).then(() => seen.at(-1)),
    message: async (args: unknown) => (await refusal(kit.call("echo", args))).message,
  };
}
