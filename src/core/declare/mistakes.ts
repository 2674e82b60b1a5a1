/** The error for a mistake in a declaration. */
export function mistake(name: string, reason: string, options?: ErrorOptions): TypeError {
  return new TypeError(`Cannot define "${name}": ${reason}`, options);
}

/** Throws unless a name is snake_case and short enough for every client. */
export function checkName(name: string, part: unknown = name): void {
  if (typeof part !== "string" || !/^[a-z][a-z\d]*(_[a-z\d]+)*$/.test(part)) {
    throw mistake(name, `the name "${part}" is not snake_case; use lower-case letters, digits and single _`);
  }
  if (name.length > 64) throw mistake(name, `the name has ${name.length} characters; shorten it to 64`);
}

/** One state or several as a list. Throws on one that is not declared. */
export function checkStates(
  name: string,
  given: string | readonly string[],
  states: readonly string[],
): string[] {
  const list = [given].flat();
  if (!list.length) throw mistake(name, "`from` and `to` need a state each");
  for (const state of list) {
    if (!states.includes(state)) throw mistake(name, `state "${state}" is not one of ${states.join(", ")}`);
  }
  return list;
}
