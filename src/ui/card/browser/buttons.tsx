import { type ComponentChildren, h } from "preact";
import { nameOf } from "../../runtime/names.ts";
import type { Action } from "../../../contract/wire.ts";
import { card, say } from "./context.ts";
import { keyOf } from "./offers.ts";

interface ButtonProps {
  onPress(): unknown;
  children?: ComponentChildren;
  class?: string;
  type?: "submit";
  /** Whether only the keyboard may press it for now. */
  isSettling?: boolean;
  disabled?: boolean;
  title?: string;
  "aria-label"?: string;
  "aria-current"?: boolean;
  "data-focus"?: string;
}

/**
 * A button that starts a call or changes the view. It uses `aria-disabled`, because `disabled` would make it
 * lose the focus.
 */
export function Button(
  { onPress, isSettling, disabled, children, ...attributes }: ButtonProps,
): ComponentChildren {
  const { pending } = card.state;

  function click(event: MouseEvent): void {
    event.preventDefault();
    event.stopPropagation();
    // A double click, or a held key, would land on whichever button has taken this one's place.
    if (event.detail > 1 || isSettling && event.detail > 0 || disabled || pending) return;
    document.querySelector("[data-pressed]")?.removeAttribute("data-pressed");
    (event.currentTarget as Element).setAttribute("data-pressed", "");
    onPress();
  }
  return (
    <button
      type="button"
      aria-disabled={!!pending || isSettling || disabled}
      onClick={click}
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
      {...attributes}
    >
      {children}
    </button>
  );
}

/**
 * An action's button, styled by its intent. `isFinal` marks the button that submits a form or confirms an
 * action.
 */
export function ActionButton(
  { action, label, isFinal, ...rest }: ButtonProps & { action: Action; label?: string; isFinal?: boolean },
): ComponentChildren {
  const { title, intent, args: { ids } } = action;
  const className = `${intent === "destructive" ? "danger" : ""} ${
    isFinal || intent === "primary" ? "solid" : ""
  }`;
  return (
    <Button class={className} data-focus={isFinal ? undefined : keyOf(action)} {...rest}>
      {label ?? (Array.isArray(ids) ? `${title} (${ids.length})` : title)}
    </Button>
  );
}

/**
 * The button that closes a form or a confirmation. It says "Go back" beside an action such as "Cancel order".
 */
export function CancelButton({ action }: { action: Action }): ComponentChildren {
  const wouldConfuse = action.title.toLowerCase().startsWith(say("cancel").toLowerCase());
  return <Button onPress={card.flow.cancel}>{say(wouldConfuse ? "goBack" : "cancel")}</Button>;
}

/** A button for each action. */
export function ActionButtons(
  { actions, disabled }: { actions: Action[]; disabled?: boolean },
): ComponentChildren {
  return actions.map((action) => (
    <ActionButton
      key={nameOf(action) + action.title}
      action={action}
      disabled={disabled}
      onPress={() => card.flow.choose(action)}
    />
  ));
}
