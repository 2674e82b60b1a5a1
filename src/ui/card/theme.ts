/** Your product's look, as CSS values. The choice of light or dark follows the chat app. */
export interface CardTheme {
  /** The colour of primary buttons, such as `#0a7d55`. Their text turns black or white to suit it. */
  accent?: string;
  /** The rounding of buttons and fields, such as `4px`. */
  radius?: string;
  /** Font families that are installed on the person's device. The card loads no fonts. */
  font?: string;
}

const NAMES = ["accent", "radius", "font"];

// White on a dark accent and black on a light one, in browsers that can work that out.
const ON_ACCENT = "oklch(from var(--accent) clamp(0,(.6 - l)*1000,1) 0 0)";

/**
 * Converts a theme to CSS. Throws if the theme is malformed, or if a value could break out of its CSS
 * declaration.
 */
export function themeCss(theme: CardTheme = {}): string {
  if (typeof theme !== "object" || theme === null) {
    throw new TypeError(`Cannot use the theme: expected an object with any of ${NAMES.join(", ")}`);
  }
  const declarations = Object.entries(theme).filter(([, value]) => value !== undefined).map(
    ([name, value]) => {
      if (!NAMES.includes(name)) {
        throw new TypeError(`Cannot use the theme: "${name}" is not one of ${NAMES.join(", ")}`);
      }
      if (typeof value !== "string" || !value.trim() || /[<>{};\\\n]|\/\*|url\(/i.test(value)) {
        throw new TypeError(
          `Cannot use the theme: ${name} must be a single CSS value, but is ${JSON.stringify(value)}`,
        );
      }
      return `--${name}:${value}`;
    },
  );
  const contrast = theme.accent
    ? `@supports (color:oklch(from red l c h)){:root{--on-accent:${ON_ACCENT}}}`
    : "";
  return declarations.length ? `:root{${declarations.join(";")}}${contrast}` : "";
}
