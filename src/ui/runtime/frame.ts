import { fieldsOf } from "../../base/objects.ts";
import type { HostContext } from "./state.ts";

const MAX_RESIZE_LOOPS = 3;

let applied: string[] = [];

/** Gives the page the chat app's colour scheme and CSS variables. */
export function applyTheme({ theme, styles }: HostContext): void {
  const { style, dataset } = document.documentElement;
  // With `color-scheme`, even a page with no CSS has light text in a dark chat app.
  if (theme) style.colorScheme = dataset.theme = theme;
  for (const name of applied) style.removeProperty(name);
  const variables = fieldsOf(fieldsOf(styles).variables);
  applied = Object.keys(variables).filter((name) => name.startsWith("--") && variables[name]);
  for (const name of applied) style.setProperty(name, String(variables[name]));
}

/** Reports the height of the page's content, now and whenever it changes. */
export function watchHeight(report: (height: number) => void): void {
  const root = document.documentElement;
  let last = 0;
  let frame = innerHeight;
  let resizeLoops = 0;

  function measure(): void {
    const { height: declared } = root.style;
    root.style.height = "max-content";
    const height = Math.ceil(root.getBoundingClientRect().height);
    root.style.height = declared;
    if (height === last && frame === innerHeight) return;
    // Content sized in `vh` grows each time that its frame does, and would do so for ever.
    resizeLoops = height > last && innerHeight > frame ? resizeLoops + 1 : 0;
    if (height !== last && resizeLoops < MAX_RESIZE_LOOPS) report(height);
    [last, frame] = [height, innerHeight];
  }
  const observer = new ResizeObserver(measure);
  for (const element of [root, document.body]) if (element) observer.observe(element);
  addEventListener("resize", measure);
  // The observer is never called in a frame that stays hidden until it has a size.
  measure();
}

/** Reports whether the page can be seen: its tab is in front and, in a frame, it is not scrolled away. */
export function watchVisibility(report: (isInView: boolean) => void): () => void {
  let isOnScreen = true;
  const check = (): void => report(isOnScreen && document.visibilityState !== "hidden");
  const observer = parent === self ? undefined : new IntersectionObserver((entries) => {
    isOnScreen = entries.at(-1)!.isIntersecting;
    check();
  });
  observer?.observe(document.documentElement);
  document.addEventListener("visibilitychange", check);
  if (document.visibilityState === "hidden") queueMicrotask(check);
  return () => {
    observer?.disconnect();
    document.removeEventListener("visibilitychange", check);
  };
}
