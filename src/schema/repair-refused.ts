import { pathOf } from "./issues.ts";
import { repair } from "./repair.ts";
import type { Shape } from "./shape.ts";
import type { LibraryIssue } from "./standard-schema.ts";
import { walk } from "./walk.ts";

/** The paths that a validator refused, as a tree. Joining each path instead would copy a long key for every item. */
interface IssueTree {
  /** Whether this value itself was refused. */
  here?: boolean;
  /** Whether one of its fields or items was refused. */
  inField?: boolean;
  children?: Map<string, IssueTree>;
}

/** Repairs the values that the validator refused, and what is inside them. All else stays as it was sent. */
export function repairRefused(args: unknown, root: Shape, issues: readonly LibraryIssue[]): unknown {
  // The walk is depth first, so these hold what is known of each value on the way down to the current one.
  const nodes: (IssueTree | undefined)[] = [treeOf(issues)];
  const isInRefused: boolean[] = [];
  return walk(args, root, {
    value(value, shape, path, optional): unknown {
      const depth = path.length;
      if (depth) nodes[depth] = nodes[depth - 1]?.children?.get(String(path[depth - 1]));
      const { here = false, inField = false } = nodes[depth] ?? {};
      // A validator that refuses a union's tag has not looked at the rest of the object.
      isInRefused[depth] = isInRefused[depth - 1] || here || inField && shape.variants.length > 1;
      const isLenient = !here && shape.variants.some(({ keywords }) => keywords.lenient);
      return isInRefused[depth] && !isLenient ? repair(value, shape, optional, here) : value;
    },
    // Parsed JSON text may have undeclared keys or be too deep. `screen` runs again afterwards, and finds both.
    undeclared: () => true,
    tooDeep(): void {},
  });
}

function treeOf(issues: readonly LibraryIssue[]): IssueTree {
  const root: IssueTree = {};
  for (const issue of issues) {
    let [parent, node] = [root, root];
    for (const key of pathOf(issue).map(String)) {
      parent = node;
      const children = parent.children ??= new Map();
      if (!children.has(key)) children.set(key, {});
      node = children.get(key)!;
    }
    node.here = parent.inField = true;
  }
  return root;
}
