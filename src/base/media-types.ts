// deno-fmt-ignore
const BY_EXTENSION = new Map(Object.entries({
  csv: "text/csv", htm: "text/html", html: "text/html", ics: "text/calendar", md: "text/markdown",
  tsv: "text/tab-separated-values", txt: "text/plain", vcf: "text/vcard",
  avif: "image/avif", bmp: "image/bmp", gif: "image/gif", heic: "image/heic", jpeg: "image/jpeg", jpg: "image/jpeg",
  png: "image/png", svg: "image/svg+xml", tif: "image/tiff", tiff: "image/tiff", webp: "image/webp",
  m4a: "audio/mp4", mp3: "audio/mpeg", ogg: "audio/ogg", wav: "audio/wav",
  mov: "video/quicktime", mp4: "video/mp4", webm: "video/webm", eml: "message/rfc822",
  doc: "application/msword", gz: "application/gzip", json: "application/json", pdf: "application/pdf",
  rtf: "application/rtf", xls: "application/vnd.ms-excel", xml: "application/xml", yaml: "application/yaml",
  yml: "application/yaml", zip: "application/zip",
  ods: "application/vnd.oasis.opendocument.spreadsheet", odt: "application/vnd.oasis.opendocument.text",
  docx: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  pptx: "application/vnd.openxmlformats-officedocument.presentationml.presentation",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}));

/** The media type that a file's name usually stands for, if its extension is a common one. */
export function typeOfName(name: string): string | undefined {
  return BY_EXTENSION.get(/\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? "");
}

/** A media type without its parameters. */
export function mediaType(value: string): string {
  return value.split(";", 1)[0].trim().toLowerCase();
}
