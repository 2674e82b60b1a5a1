/** What an element may hold. A string is always text, never markup. */
export type Child = Node | string | false | null | undefined | Child[];

type Props = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

function nodesOf(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => Array.isArray(child) ? nodesOf(child) : child || []);
}

/** An element. Functions become handlers, and all else attributes. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  props: Props = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : `${value}`);
    }
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/** A part of the page that is drawn again only when its inputs change, so that focus and selection last. */
export function slot(element: HTMLElement): (inputs: unknown[], draw: () => Child) => void {
  let last: unknown[] | undefined;
  return (inputs, draw) => {
    if (last?.length === inputs.length && inputs.every((input, index) => input === last![index])) return;
    last = inputs;
    element.replaceChildren(...nodesOf([draw()]));
  };
}

/** A button that starts a call or changes the view. It is disabled while a call is in flight. */
export function button(
  label: Child,
  className: string,
  press: () => void,
  props: Props = {},
): HTMLButtonElement {
  const element = h("button", {
    type: "button",
    class: className,
    "data-command": true,
    // A double click, or a held key, would land on whichever button has taken this one's place.
    onkeydown: (event: KeyboardEvent) =>
      event.repeat && event.key === "Enter" ? event.preventDefault() : undefined,
    onclick(event: MouseEvent): void {
      event.preventDefault();
      event.stopPropagation();
      if (event.detail > 1 || element.ariaDisabled === "true") return;
      press();
      if (element.ariaDisabled === "true") element.classList.add("busy");
    },
    ...props,
  }, label);
  return element;
}

/** Disables or enables the buttons, with `aria-disabled`. `disabled` would throw the keyboard's focus away. */
export function disableButtons(disabled: boolean): void {
  for (const element of document.querySelectorAll("[data-command]")) {
    element.ariaDisabled = disabled ? "true" : null;
    if (!disabled) element.classList.remove("busy");
  }
}
