import type { Kit } from "@afford/chat-kit";
import { type Skill, skillOf } from "@afford/chat-kit/skills";

/** A guide for the model, written from the declarations. */
export function expensesSkills(kit: Kit): Skill[] {
  return [skillOf(kit, { name: "expenses", description: "Use it to file, review or pay an expense." })];
}
