import { type ComponentChildren, h } from "preact";

interface ToggleProps<Option> {
  label: string;
  options: Option[];
  chosen: Option;
  onChoose(option: Option): void;
}

/** A row of buttons, of which one is pressed. */
export function Toggle<Option extends string>(
  { label, options, chosen, onChoose }: ToggleProps<Option>,
): ComponentChildren {
  return (
    <div class="toggle" role="group" aria-label={label}>
      {options.map((option) => (
        <button
          type="button"
          aria-pressed={option === chosen}
          onClick={() => option === chosen || onChoose(option)}
        >
          {option.replace(/^./, (first) => first.toUpperCase())}
        </button>
      ))}
    </div>
  );
}
