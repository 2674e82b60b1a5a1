import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { fieldsOf, isObject } from "../../base/objects.ts";
import { defaultCard } from "../../ui/card/default-card.ts";
import type { Fragment } from "../../contract/fragment.ts";
import type { AuthInfo, Kit } from "../../contract/kit.ts";

/** What the author's module gives the workbench. */
export interface KitModule {
  kit: Kit;
  callers: Map<string, AuthInfo>;
  card: Fragment;
  fragments: Fragment[];
}

/** A problem with the module's exports. Its message is complete, so it is shown without a stack. */
export class InvalidModuleError extends Error {}

const KIT_MEMBERS = ["list", "listFor", "get", "call", "describe"];

/** Imports the author's module, and checks its exports. */
export async function loadModule(path: string): Promise<KitModule> {
  const invalid = (reason: string): Error => new InvalidModuleError(`Cannot use ${path}: ${reason}`);
  const exported = await import(pathToFileURL(resolve(path)).href).catch((error) => {
    const { code, message } = fieldsOf(error);
    if (code !== "ERR_UNKNOWN_FILE_EXTENSION") throw error;
    throw invalid(
      `${message}. Node 20 does not run TypeScript by itself. ` +
        `Use Node 24, or install tsx and set NODE_OPTIONS="--import tsx".`,
    );
  });

  const [kit, callers = {}, card = defaultCard(), fragments = []] = await Promise.all(
    [exported.kit, exported.callers, exported.card, exported.fragments],
  );
  if (kit === undefined) {
    const names = Object.keys(exported).join(", ") || "nothing";
    throw invalid(
      `it has no export named \`kit\` (it exports ${names}); add \`export const kit = createKit(...)\``,
    );
  }
  if (KIT_MEMBERS.some((member) => typeof kit?.[member] !== "function")) {
    throw invalid("`kit` must be what createKit returns, a wrapper of that, or a remote kit");
  }
  if (!isObject(callers) || callers instanceof Map || !Object.values(callers).every(isObject)) {
    throw invalid(
      '`callers` must be an object that maps each name to its credentials, such as { Ada: { token: "ada" } }',
    );
  }
  if (!isFragment(card)) throw invalid("`card` must be a fragment, such as defaultCard()");
  if (!Array.isArray(fragments) || !fragments.every(isFragment)) {
    throw invalid("`fragments` must be a list of fragments, each with a `uri` and its `html`");
  }
  return { kit, callers: new Map(Object.entries(callers as Record<string, AuthInfo>)), card, fragments };
}

function isFragment(value: unknown): value is Fragment {
  const { uri, html } = fieldsOf(value);
  return typeof uri === "string" && ["string", "function"].includes(typeof html);
}
