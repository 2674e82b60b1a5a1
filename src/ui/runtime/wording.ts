/** Turns an identifier into words for a person: `created_at` and `createdAt` both become "Created at". */
export function humanize(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_, end, start) => `${end} ${start.toLowerCase()}`)
    .replaceAll("_", " ")
    .trim()
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(id|url)\b/gi, (word) => word.toUpperCase());
}

/**
 * Whether a choice contains capital letters. Such a choice is shown unchanged, because mL and ML are
 * different units.
 */
export function hasCapitals(choice: string): boolean {
  return choice !== choice.toLowerCase();
}
