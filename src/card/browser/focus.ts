import { focusIn } from "./form-fields.ts";

// The buttons that were pressed, latest last: closing a form or going back returns to the one that led there.
const pressed: string[] = [];

/** Runs a redraw. If that takes away what had the keyboard's focus, the focus goes to what matters now. */
export function keepingFocus(root: HTMLElement, redraw: () => void): void {
  // A card that the person is not using never takes the focus from the conversation.
  const had = document.hasFocus() ? document.activeElement as HTMLElement : null;
  const [formBefore, questionBefore] = [root.querySelector("form"), root.querySelector(".question")];
  redraw();
  if (!had) return;
  const question = root.querySelector<HTMLElement>(".question");
  const form = root.querySelector("form");
  if (had.dataset.focus && pressed.at(-1) !== had.dataset.focus) pressed.push(had.dataset.focus);
  if (question && question !== questionBefore) return question.focus();
  if (form && form !== formBefore) return focusIn(form);
  if (had.isConnected) return;

  const present = new Map(
    [...root.querySelectorAll<HTMLElement>("[data-focus]")].map((one) => [one.dataset.focus, one]),
  );
  const key = pressed.findLast((one) => present.has(one));
  (key ? present.get(key) : root.querySelector("h1"))?.focus({ preventScroll: true });
}
