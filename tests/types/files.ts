// Checked by the compiler, never run.
import { createKit, defineCapability, type JsonFile } from "@afford/chat-kit";
import * as v from "valibot";
import { z } from "zod";

const common = { title: "", view: z.null() };
const withZod = defineCapability({
  ...common,
  name: "zod",
  input: z.object({ files: z.array(z.file()) }),
  execute: ({ files }) => (files satisfies File[], { data: null }),
});
const withValibot = defineCapability({
  ...common,
  name: "valibot",
  input: v.object({ file: v.file() }),
  execute: ({ file }) => (file satisfies File, { data: null }),
});
const kit = createKit({ capabilities: [withZod, withValibot], ctx: {}, principal: () => "me" });

const json: JsonFile = { name: "a.txt", text: "a" };
await kit.call("zod", { files: [new File([], "a")] });
await kit.call("zod", { files: [json, { name: "b", mime_type: "image/png", base64: "" }] });
await kit.call("valibot", { file: json });
// @ts-expect-error a file needs its content
await kit.call("valibot", { file: { name: "a" } });
// @ts-expect-error only the command line reads a path
await kit.call("zod", { files: ["a.txt"] });
