// The package has no types of its own.

export interface VNode {
  tag: unknown;
  key: unknown;
}

export function h(tag: string | object, props: object, children: VNode[]): VNode;
export function text(value: string): VNode;
export function patch(node: Node, tree: VNode): Node;
