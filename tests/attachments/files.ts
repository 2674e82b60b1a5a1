import { type AttachmentInput, createKit, initKit } from "@afford/chat-kit";
import { z } from "zod";

const { defineCapability, defineResource } = initKit<undefined, string>();

export const BYTES = Uint8Array.from({ length: 256 }, (_, byte) => byte);
export const TEXT = "a,b\r\né,😀\r\n";

export const SAMPLES: AttachmentInput[] = [
  { data: BYTES, mimeType: "image/png", name: "chart.png", description: "A chart" },
  { data: BYTES.slice(1).buffer, mimeType: "audio/wav" },
  { data: TEXT, mimeType: "text/csv; charset=utf-8", name: "rows.csv" },
  { data: new Blob([BYTES.subarray(2)]), mimeType: "application/pdf", name: "a report.pdf" },
];

/** A kit whose results attach whatever `state.files` holds. */
export function createFiles(files = SAMPLES) {
  const state = { files, errors: [] as unknown[] };
  const attached = () => ({ view: null, attachments: state.files });
  const kit = createKit({
    resources: [defineResource({
      name: "letter",
      states: ["draft", "sent"],
      view: z.null(),
      load: () => ({ state: "draft", view: null }),
      create: { title: "Write", execute: () => ({ id: "l1", state: "draft", ...attached() }) },
      queries: { preview: { title: "Preview", execute: attached } },
      transitions: {
        send: { from: "draft", to: "sent", title: "Send", execute: () => ({ state: "sent", ...attached() }) },
      },
    })],
    capabilities: [defineCapability({
      name: "files",
      title: "Files",
      readOnly: true,
      view: z.null(),
      execute: () => ({ data: null, attachments: state.files }),
    })],
    ctx: undefined,
    principal: () => "user",
    onError: (error) => void state.errors.push(error),
  });
  return { kit, state };
}
