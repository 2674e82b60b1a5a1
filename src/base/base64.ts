// `Uint8Array.toBase64` is missing from Node 20 and 24, and `Buffer` from browsers.

/** Bytes as base64. */
export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    // A spread would take several times as long.
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + 8192));
  }
  return btoa(binary);
}

/** The bytes that base64 spells. */
export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}
