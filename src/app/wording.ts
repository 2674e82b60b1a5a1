/** A name from code as words for a person: `created_at` and `createdAt` are "Created at". */
export function humanize(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_, end, start) => `${end} ${start.toLowerCase()}`)
    .replaceAll("_", " ")
    .trim()
    .replace(/^./, (first) => first.toUpperCase())
    .replace(/\b(id|url)\b/gi, (word) => word.toUpperCase());
}

/** Whether a choice has capitals of its own, as mL and ML do, and so must be shown as it is. */
export function hasCapitals(choice: string): boolean {
  return choice !== choice.toLowerCase();
}
