/** An Agent Skill: instructions that a model reads when it needs them. `/skills` makes these. */
export interface Skill {
  /** Lower-case letters, digits and single hyphens. */
  readonly name: string;
  /** What it is for, so that a model knows when to read it. */
  readonly description: string;
  /** Its files, by their paths in its folder. One is `SKILL.md`. */
  readonly files: Readonly<Record<string, string | Uint8Array>>;
}
