import { misspells } from "./spelling.ts";

/**
 * Throws on a misspelling of one of these options, which would otherwise be silently ignored. Other keys pass,
 * since a program may give a wider configuration object.
 */
export function checkSpelling(action: string, options: object, names: readonly string[]): void {
  for (const key of Object.keys(options)) {
    const meant = names.find((name) => key !== name && (misspells(key, name) || `${key}s` === name));
    if (meant) {
      throw new TypeError(`Cannot ${action}: \`${key}\` is not an option; did you mean \`${meant}\`?`);
    }
  }
}

/** Throws on any option but these. */
export function checkOptionNames(action: string, options: object, names: readonly string[]): void {
  checkSpelling(action, options, names);
  const stray = Object.keys(options).find((key) => !names.includes(key));
  if (stray) {
    throw new TypeError(`Cannot ${action}: \`${stray}\` is not an option; it takes ${names.join(", ")}`);
  }
}
