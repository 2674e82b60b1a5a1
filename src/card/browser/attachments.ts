import { fromBase64 } from "../../base/base64.ts";
import { clip } from "../../base/text.ts";
import type { Attachment } from "../../core/contract/wire.ts";
import { type Child, h } from "./dom.ts";

const PREVIEW = 4000;

/** Files, each with a preview where a browser has one, since not every host lets a card save a file. */
export function attachments(files: Attachment[], download: (file: Attachment) => Promise<boolean>): Child {
  return files.map((file) => {
    const { name = "Attachment", description, base64, mime_type } = file;
    const about = h(
      "small",
      { "aria-live": "polite" },
      [description, sizeOf(base64)].filter(Boolean).join(" · "),
    );
    async function onclick(): Promise<void> {
      if (!await download(file)) about.textContent = "The file was not saved: this app did not allow it.";
    }
    return h(
      "div",
      { class: "file" },
      h(
        "div",
        {},
        h("p", {}, h("strong", {}, name), about),
        base64 && h("button", { type: "button", "aria-label": `Download ${name}`, onclick }, "Download"),
      ),
      base64 && preview(base64, mime_type.split(";")[0].toLowerCase(), description ?? name),
    );
  });
}

function sizeOf(base64: string): string {
  const bytes = Math.floor(base64.replace(/==?$/, "").length * 0.75);
  return bytes < 1000
    ? `${bytes} bytes`
    : bytes < 1e6
    ? `${Math.round(bytes / 1000)} kB`
    : `${(bytes / 1e6).toFixed(1)} MB`;
}

function preview(base64: string, type: string, label: string): Child {
  const src = `data:${type};base64,${base64}`;
  // In an <img>, an SVG runs no script.
  if (type.startsWith("image/")) return h("img", { src, alt: label });
  if (type.startsWith("audio/")) return h("audio", { src, controls: true, "aria-label": label });
  if (!/^text\/|[/+](json|xml)$/.test(type)) return undefined;
  const text = new TextDecoder().decode(fromBase64(base64.slice(0, PREVIEW * 8)));
  return h("pre", { tabindex: 0, role: "group", "aria-label": label }, clip(text, PREVIEW));
}
