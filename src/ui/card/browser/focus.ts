// A card that the person is not using never takes the focus from the conversation, and never scrolls it.

const CONTROL = "input, select, textarea, button";

/** A chat app makes a frame taller some time after its content has grown. */
const RESIZE_MS = 1000;

/** The buttons and links that were used, latest last: closing a form or going back returns to one of them. */
const used: string[] = [];
let wanted: string | undefined;
let revealed: Element | undefined;
let revealedAt = 0;

/** Puts the focus on an element once it has been drawn, or on the first control in it. */
export function focusSoon(id: string): void {
  wanted = id;
}

/** Scrolls an element into view, through the frame that holds the card too. */
export function reveal(element: Element | null): void {
  if (!element || !document.hasFocus()) return;
  [revealed, revealedAt] = [element, performance.now()];
  element.scrollIntoView({ block: "nearest" });
}

/** Keeps what was revealed in view while the frame grows. */
export function watchFocus(): void {
  addEventListener("resize", () => {
    if (performance.now() - revealedAt < RESIZE_MS) revealed?.scrollIntoView({ block: "nearest" });
  });
}

/**
 * Runs a redraw. If the redraw removes the focused element, the focus goes to the last button that was used,
 * or to the heading.
 */
export function keepingFocus(redraw: () => void, scrolls: boolean): void {
  const had = document.hasFocus() && document.activeElement as HTMLElement;
  const key = had && had.dataset.focus;
  if (key && used.at(-1) !== key) used.push(key);
  redraw();
  const element = wanted && document.getElementById(wanted);
  wanted = undefined;
  if (!had) return;
  if (element) {
    const target = element.matches(`${CONTROL}, [tabindex]`)
      ? element
      : element.querySelector<HTMLElement>(CONTROL);
    target?.focus();
    return reveal(target);
  }
  if (had === document.activeElement) return;

  const present = [...document.querySelectorAll<HTMLElement>("[data-focus]")];
  const latest = used.findLast((one) => present.some(({ dataset }) => dataset.focus === one));
  const target = had.isConnected
    ? had
    : present.find(({ dataset }) => dataset.focus === latest) ?? document.querySelector("h1");
  target?.focus({ preventScroll: true });
  if (scrolls) reveal(target);
}
