import type { HostContext } from "./state.ts";

let applied: string[] = [];

/** Gives the page the host's colour scheme and CSS variables. */
export function applyTheme({ theme, styles }: HostContext): void {
  const { style, dataset } = document.documentElement;
  // With a scheme, even a page with no CSS has light text on a dark host.
  if (theme) style.colorScheme = dataset.theme = theme;
  for (const name of applied) style.removeProperty(name);
  const variables = Object(styles).variables ?? {};
  applied = Object.keys(variables).filter((name) => name.startsWith("--") && variables[name]);
  for (const name of applied) style.setProperty(name, variables[name]);
}

/** Reports the height of the page's content, now and whenever it changes. */
export function watchHeight(report: (height: number) => void): void {
  const root = document.documentElement;
  let reported = 0;
  let overflow = 0;
  let frame = innerHeight;

  function measure(): void {
    const { height: declared } = root.style;
    root.style.height = "max-content";
    const height = Math.ceil(root.getBoundingClientRect().height);
    root.style.height = declared;
    // Content sized in `vh` grows by as much as its frame just did, and would do so for ever.
    const follows = innerHeight !== frame && overflow > 0 && height - innerHeight >= overflow;
    frame = innerHeight;
    overflow = height - frame;
    if (height !== reported && !follows) report(reported = height);
  }
  const observer = new ResizeObserver(measure);
  observer.observe(root);
  if (document.body) observer.observe(document.body);
  // A frame that is hidden until it has a size gets no call from the observer.
  measure();
}
