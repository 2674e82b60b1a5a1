import type { AuthInfo } from "../core/contract/kit.ts";
import type { CallerChoice } from "./wire.ts";

/** The module's callers, and the one that the page has chosen. Their credentials never go to the page. */
export class Callers {
  /** Who an MCP client is, unless it sends a token. */
  chosen: CallerChoice;
  readonly #known: Map<string, AuthInfo>;

  constructor(known: Map<string, AuthInfo>) {
    this.#known = known;
    this.chosen = { label: [...known.keys()][0] };
  }

  /** The credentials of a choice. A known caller's token stands for all of theirs, such as their scopes. */
  authOf({ label, token }: CallerChoice): AuthInfo | undefined {
    if (label !== undefined) return this.#known.get(label);
    return token ? [...this.#known.values()].find((auth) => auth.token === token) ?? { token } : undefined;
  }

  /** What the list of calls names a caller. */
  nameOf(auth: AuthInfo | undefined): string {
    if (!auth) return "nobody";
    return [...this.#known].find(([, known]) => known === auth)?.[0] ?? "a token";
  }
}
