/** A rule of thumb for English and JSON. Each model counts in its own way. */
const CHARACTERS_PER_TOKEN = 4;

/** How much of a model's context a text takes. */
export function sizeOf({ length }: string): string {
  const tokens = Math.ceil(length / CHARACTERS_PER_TOKEN);
  return `${length.toLocaleString()} characters, about ${tokens.toLocaleString()} tokens`;
}
