import { type ComponentChildren, h } from "preact";
import { fromBase64 } from "../../../../base/base64.ts";
import { clip } from "../../../../base/text.ts";
import type { Attachment } from "../../../../contract/wire.ts";
import { card, say } from "../context.ts";

const PREVIEW = 4000;

/** The last file that the chat app refused to save. */
let notSaved: Attachment | undefined;

/**
 * A file, with a preview if the browser can show one, because some chat apps don't let a card save a file.
 */
export function AttachedFile({ file }: { file: Attachment }): ComponentChildren {
  const { name = say("attachment"), description, base64, mime_type } = file;
  async function save(): Promise<void> {
    notSaved = await card.store.download(file) ? undefined : file;
    card.redraw();
  }
  return (
    <div class="file">
      <div>
        <p>
          <strong>{name}</strong>
          <small aria-live="polite">
            {file === notSaved
              ? say("downloadBlocked")
              : [description, sizeOf(base64)].filter(Boolean).join(" · ")}
          </small>
        </p>
        {base64 && (
          <button type="button" aria-label={say("downloadFile", { name })} onClick={save}>
            {say("download")}
          </button>
        )}
      </div>
      {base64 && preview(base64, mime_type.split(";")[0].toLowerCase(), description ?? name)}
    </div>
  );
}

function sizeOf(base64: string): string {
  const bytes = Math.floor(base64.replace(/==?$/, "").length * 0.75);
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function preview(base64: string, type: string, label: string): ComponentChildren {
  const src = `data:${type};base64,${base64}`;
  // In an <img>, an SVG runs no script.
  if (type.startsWith("image/")) return <img src={src} alt={label} />;
  if (type.startsWith("audio/")) return <audio src={src} controls aria-label={label} />;
  if (!/^text\/|[/+](json|xml)$/.test(type)) return undefined;
  const text = new TextDecoder().decode(fromBase64(base64.slice(0, PREVIEW * 8)));
  return <pre tabIndex={0} role="group" aria-label={label}>{clip(text, PREVIEW)}</pre>;
}
