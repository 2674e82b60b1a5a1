/** At four bytes each, and with room for a number, this many fit the 255 bytes of a name on disk. */
const MAX_CHARACTERS = 60;

/** An attachment's name as one plain file's on any system, whatever it was made of. */
export function safeFileName(name: string | undefined): string {
  // No folders, control characters or marks that turn text around.
  const base = String(name ?? "").split(/[\\/]/).pop()!.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "");
  // The end is kept, for its extension.
  const short = [...base].slice(-MAX_CHARACTERS).join("");
  return short
    .replace(/[<>:"|?*]/g, "_")
    .replace(/^[.\s-]+|[.\s]+$/g, "") // neither hidden, nor like a flag
    .replace(/^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/i, "_") || // devices on Windows
    "download";
}
