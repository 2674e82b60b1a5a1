import { describe, expect, it } from "#testing";
import { withJsonSchema } from "@afford/chat-kit";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { z } from "zod";
import { echoKit } from "../fixtures/echo.ts";
import { randomObject } from "../support/random-inputs.ts";
import { seeded } from "../support/random.ts";

const SEEDS = 150;
const ajv = addFormats(new Ajv2020({ strict: true }));

/** zod would fold an intersection into one object, which forgets that a side is loose. */
const keepAllOf = ({ jsonSchema }) => jsonSchema.allOf && (jsonSchema.required ??= []);

const LIBRARIES = {
  zod: ({ zod }) => zod,
  valibot: ({ valibot }) => valibot,
  ArkType: ({ ark }) => ark,
  withJsonSchema: ({ zod }) => withJsonSchema(zod, z.toJSONSchema(zod, { io: "input", override: keepAllOf })),
};

/** What a schema makes of a value by itself. zod throws where two sides of an intersection disagree. */
async function alone(schema, value: unknown) {
  try {
    return await schema["~standard"].validate(structuredClone(value));
  } catch {
    return { issues: [] };
  }
}

const has = (value, path: string) => path.split(".").reduce((at, key) => at?.[key], value) !== undefined;

describe("a value that a random schema takes", () => {
  for (const [library, schemaOf] of Object.entries(LIBRARIES)) {
    it(`reaches execute as that schema alone gives it, and passes the advertised schema: ${library}`, async () => {
      let taken = 0;
      for (let seed = 0; seed < SEEDS; seed++) {
        // ArkType lets undeclared keys through, and the kit drops them for it.
        const generated = randomObject(seeded(seed), 3, library !== "ArkType");
        const schema = schemaOf(generated);
        if (!schema) continue;
        const echo = echoKit(schema);
        // A JSON Schema from the author can't say that a pattern has flags, or that a value is trimmed first.
        const passes = library === "withJsonSchema" ? undefined : ajv.compile(echo.schema);
        for (let round = 0; round < 8; round++) {
          const sent = generated.make();
          const { value, issues } = await alone(schema, sent);
          if (issues) continue;
          taken++;
          // The kit refuses a write in place of losing a key that may have been meant for another field.
          const isLost = ({ path }) => has(sent, path) && !has(value, path);
          const parsed = await echo.parsed(sent)
            .catch(({ message, details }) => details?.issues?.every(isLost) ? value : message);
          expect({ seed, sent, parsed }).toEqual({ seed, sent, parsed: value });
          if (passes?.(sent) === false) expect({ seed, sent, errors: passes.errors }).toEqual({ seed, sent });
        }
      }
      expect(taken).toBeGreaterThan(SEEDS);
    });
  }
});
