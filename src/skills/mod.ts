/**
 * Agent Skills for an MCP server's `skills` option: from a folder, from text, or from the kit's declarations.
 *
 * @module
 */

export type { Skill } from "../contract/skill.ts";
export { defineSkill } from "./define-skill.ts";
export { loadSkills } from "./load-skills.ts";
export { type Marketplace, marketplaceOf, type MarketplaceOptions } from "./marketplace.ts";
export { skillOf } from "./skill-of.ts";
