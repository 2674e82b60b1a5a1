// The kit that the hosts' tests serve. It imports nothing of Node, since workerd runs it too.
import { createKit, defineCapability } from "@afford/chat-kit";
import { z } from "zod";

const Note = z.object({ note: z.string() });

/** A small kit whose calls tell `say` where they have got to. A `hold` runs until it is released or aborted. */
export function createDesk(say: (line: string) => void = () => {}) {
  const said = new Map<string, { heard: Promise<void>; hear(): void }>();
  function line(text: string) {
    if (!said.has(text)) {
      let hear!: () => void;
      said.set(text, { heard: new Promise((resolve) => hear = resolve), hear });
    }
    return said.get(text)!;
  }
  const log: string[] = [];
  function announce(text: string) {
    log.push(text);
    say(text);
    line(text).hear();
  }
  /** Resolves once something has been announced. */
  const until = (text: string) => line(text).heard;

  const capabilities = [
    defineCapability({
      name: "measure",
      title: "Measure a text",
      readOnly: true,
      input: z.object({ text: z.string().default(""), tree: z.unknown().optional() }),
      view: z.object({ length: z.number(), end: z.string(), caller: z.string() }),
      execute: ({ text }, { principal }) => ({
        data: { length: text.length, end: text.slice(-3), caller: principal },
      }),
    }),
    defineCapability({
      name: "write",
      title: "Write a note",
      input: z.object({ note: z.string().default("blank") }),
      view: Note,
      execute({ note }, { signal }) {
        signal.addEventListener("abort", () => announce(`aborted ${note}`));
        announce(`wrote ${note}`);
        return { data: { note } };
      },
    }),
    defineCapability({
      name: "hold",
      title: "Hold a note",
      input: Note.extend({ ms: z.number().optional(), padding: z.number().default(0) }),
      view: Note.extend({ padding: z.string() }),
      async execute({ note, ms, padding }, { signal, progress }) {
        signal.addEventListener("abort", () => announce(`aborted ${note}`));
        await progress({ message: "holding" });
        announce(`holding ${note}`);
        if (ms === undefined) {
          // workerd gives up on a request that has no timer or I/O to wait for.
          const alive = setInterval(() => {}, 1000);
          await Promise.race([until(`release ${note}`), until(`aborted ${note}`)]);
          clearInterval(alive);
        }
        await new Promise((resolve) => setTimeout(resolve, ms ?? 20));
        announce(`finished ${note}`);
        return { data: { note, padding: "x".repeat(padding) } };
      },
    }),
    defineCapability({
      name: "history",
      title: "Read what has happened",
      readOnly: true,
      view: z.array(z.string()),
      execute: () => ({ data: log }),
    }),
  ];
  const kit = createKit({
    capabilities,
    resources: [],
    ctx: {},
    principal: (auth) => auth?.token ?? "guest",
  });
  return { kit, log, until, release: (note: string) => announce(`release ${note}`) };
}

export type Desk = ReturnType<typeof createDesk>;
