import { ChatKitError, createKit, initKit, type Progress } from "@afford/chat-kit";
import { z } from "zod";
import { gate } from "../support/promises.ts";

const { defineCapability } = initKit<undefined, string>();

export const REPORTS: Progress[] = [
  { progress: 1, total: 3, message: "Reading\n\ndata: é😀" },
  { progress: 2, total: 3, data: { text: "Hel" } },
  { progress: 3, total: 3, data: "lo" },
];

/** A kit of writes that report progress, and what a test can see of them. */
export function createJobs() {
  const seen = { sent: 0, errors: [] as unknown[], resume: gate(), ended: gate<string>() };
  const view = z.string();
  const kit = createKit({
    capabilities: [
      defineCapability({
        name: "report",
        title: "Report",
        input: z.object({
          reports: z.array(z.any()),
          then: z.enum(["wait", "refuse", "crash"]).optional(),
        }),
        view,
        async execute({ reports, then }, { progress }) {
          for (const report of reports) await progress(report).then(() => seen.sent++);
          if (then === "refuse") throw new ChatKitError("CONFLICT", "Too late");
          if (then === "crash") throw new Error("secret");
          if (then === "wait") await seen.resume.opened.then(() => progress({ message: "Resumed" }));
          return { data: "done" };
        },
      }),
      defineCapability({
        name: "flood",
        title: "Flood",
        input: z.object({ count: z.int() }),
        view,
        async execute({ count }, { progress }) {
          const data = "x".repeat(64 * 1024);
          for (; seen.sent < count; seen.sent++) await progress({ progress: seen.sent, data });
          return { data: "done" };
        },
      }),
      defineCapability({
        name: "unreadable",
        title: "Unreadable",
        view,
        async execute(_, { progress }) {
          await progress({
            get data(): never {
              throw new Error("The report was read");
            },
          });
          return { data: "done" };
        },
      }),
    ],
    ctx: undefined,
    principal: () => "user",
    entitlement: {
      assert: () => ({ ok: true }),
      settle: (_, { success }) => seen.ended.open(success ? "succeeded" : "failed"),
    },
    onError: (error) => void seen.errors.push(error),
  });
  return { kit, seen };
}
