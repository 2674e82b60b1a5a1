// JSX for Superfine, which patches the page to match a tree. A component is a plain function with no state.
// @ts-types="./superfine.d.ts"
import { h as element, patch, text, type VNode } from "superfine";

/** What a component returns. A string is always text, never markup. */
export type Content = VNode | string | boolean | null | undefined | Content[];

/** An event of an element of this type. */
export type EventOf<Target, Kind = Event> = Kind & { currentTarget: Target };

interface Attributes<Target> {
  [name: string]: unknown;
  onclick?(event: MouseEvent): unknown;
  onpaste?(event: EventOf<Target, ClipboardEvent>): unknown;
  onbeforeinput?(event: EventOf<Target, InputEvent>): unknown;
  onkeydown?(event: KeyboardEvent): unknown;
  oninput?(event: EventOf<Target>): unknown;
  onchange?(event: EventOf<Target>): unknown;
  ontoggle?(event: EventOf<Target>): unknown;
}

/** The types of JSX. */
export declare namespace h.JSX {
  type Element = VNode;
  type ElementType = keyof HTMLElementTagNameMap | ((props: never) => Content);
  type IntrinsicElements = { [Tag in keyof HTMLElementTagNameMap]: Attributes<HTMLElementTagNameMap[Tag]> };
  interface IntrinsicAttributes {
    key?: unknown;
  }
  interface ElementChildrenAttribute {
    children: unknown;
  }
}

// Superfine keeps a text node's text in the same field as an element's tag, so it would mistake the text "a" for
// an <a>. Each tag is therefore an object, which never equals a string.
const tags: Record<string, object> = {};

/** Makes an element, or calls a component. */
export function h(
  type: string | ((props: object) => Content),
  props: { key?: unknown } | null,
  ...children: Content[]
): Content {
  if (typeof type === "string") {
    return element(tags[type] ??= { toString: () => type }, props ?? {}, nodesOf(children));
  }
  const content = type({ ...props, children });
  if (props?.key !== undefined && (content as VNode | undefined)?.tag) (content as VNode).key = props.key;
  return content;
}

/** Groups children without a wrapping element. */
export function Fragment({ children }: { children?: Content }): Content {
  return children;
}

/** Patches `<main>` to match this content. */
export function render(content: Content, main: HTMLElement): void {
  patch(main, element("main", {}, nodesOf(content)));
}

/**
 * An absent child becomes an empty text node, so that its siblings keep their positions and their DOM
 * elements.
 */
function nodesOf(content: Content): VNode[] {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  return [
    content && typeof content === "object" ? content : text(typeof content === "string" ? content : ""),
  ];
}
