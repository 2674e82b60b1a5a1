import { isKebabName, KEBAB_NAME } from "./rules.ts";

/** What a marketplace of Claude Code plugins lists. */
export interface MarketplaceOptions {
  /** What people type after `@` to install from it. */
  name: string;
  /** Who maintains the marketplace. */
  owner: { name: string; email?: string };
  /** The npm packages that `chat-kit skills pack` wrote. With no `version`, the latest is installed. */
  plugins: readonly { package: string; version?: string; description?: string }[];
}

/** The content of `.claude-plugin/marketplace.json`. */
export interface Marketplace {
  /** The marketplace's name. */
  name: string;
  /** Who maintains the marketplace. */
  owner: { name: string; email?: string };
  /** Each plugin, and where it is installed from. */
  plugins: {
    name: string;
    description?: string;
    source: { source: "npm"; package: string; version?: string };
  }[];
}

/**
 * Creates the marketplace document for plugins that are published on npm. Throws on a name that Claude Code
 * can't use.
 *
 * @example
 * ```ts
 * import { marketplaceOf } from "@afford/chat-kit/skills";
 *
 * const plugins = [{ package: "@acme/expenses", version: "1.0.0" }];
 * console.log(JSON.stringify(marketplaceOf({ name: "acme", owner: { name: "Acme" }, plugins })));
 * ```
 */
export function marketplaceOf({ name, owner, plugins }: MarketplaceOptions): Marketplace {
  const mistake = (reason: string): TypeError =>
    new TypeError(`Cannot write the marketplace "${name}": ${reason}`);
  if (!isKebabName(name)) throw mistake(`its name must be ${KEBAB_NAME}`);
  if (!owner?.name) throw mistake("it needs an `owner` with a `name`");
  const taken = new Set<string>();
  const entries = plugins.map(({ package: packageName, version, description }) => {
    const plugin = pluginNameOf(packageName);
    if (!plugin) throw mistake(`"${packageName}" must be ${PACKAGE_NAME}`);
    if (taken.has(plugin)) throw mistake(`two plugins are named "${plugin}"`);
    taken.add(plugin);
    const source = { source: "npm" as const, package: packageName, ...version && { version } };
    return { name: plugin, ...description && { description }, source };
  });
  return { name, owner, plugins: entries };
}

/** What `pluginNameOf` asks for, in words. */
export const PACKAGE_NAME = `a package's name of ${KEBAB_NAME}, with or without an @scope/`;

/** A plugin's name, which is its package's name without the scope. Undefined if that name is not valid. */
export function pluginNameOf(packageName: string): string | undefined {
  const name = String(packageName).replace(/^@[a-z\d][a-z\d._-]*\//, "");
  return isKebabName(name) ? name : undefined;
}
