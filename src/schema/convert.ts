import { type ConversionConfig, toJsonSchema } from "@valibot/to-json-schema";
import { type JsonSchema, pick } from "./json.ts";
import { type Shape, shapeOf } from "./shape.ts";
import { type DescribedSchema, type Schema, validateOnce, type Validation } from "./standard-schema.ts";

type Side = "input" | "output";

/** An author's schema, in the terms that the kit works in. */
export interface Converted {
  shape: Shape;
  validate(value: unknown): Validation<unknown> | Promise<Validation<unknown>>;
}

const target = "draft-2020-12";

// Conversion adds the kit's own keywords, which `Variant` explains. They are never advertised.
const NATIVE: Record<string, JsonSchema | undefined> = {
  date: { type: "string", format: "date-time", native: "date" },
  bigint: { type: "string", pattern: "^-?\\d+$", native: "bigint" },
  undefined: { type: "null", native: "undefined" },
  void: { type: "null", native: "undefined" },
};
const NO_JSON_FORM = ["map", "set", "symbol", "function", "promise", "nan", "file", "blob"];

/** Converts one side of a schema. Throws, with the mend, where it has no JSON Schema form. */
export function convert(schema: Schema, side: Side): Converted {
  const standard = (schema as Partial<DescribedSchema> | undefined)?.["~standard"];
  if (!standard) throw new TypeError("it is not a schema; pass one such as z.object({ ... })");

  let validate: Converted["validate"] = standard.validate;
  let json: JsonSchema;
  if (standard.vendor === "valibot") {
    json = fromValibot(schema, side);
  } else if (!standard.jsonSchema) {
    throw new TypeError("its library gives no JSON Schema; wrap it in withJsonSchema(schema, json)");
  } else if (standard.vendor === "zod") {
    // Without code of the author's, nothing in it can be async, and zod's quicker path is safe.
    const libraryOptions = zodOptions(side, () => validate = (value) => validateOnce(schema, value));
    json = standard.jsonSchema[side]({ target, libraryOptions });
  } else {
    const libraryOptions = standard.vendor === "arktype" ? ARKTYPE_OPTIONS : undefined;
    json = standard.jsonSchema[side]({ target, libraryOptions });
  }
  return { shape: shapeOf(json), validate };
}

function nativeForm(type: string): JsonSchema | undefined {
  if (NO_JSON_FORM.includes(type)) {
    throw new TypeError(`a ${type} has no JSON Schema form; use an array, an object or a string`);
  }
  return NATIVE[type];
}

interface ZodNode {
  _zod: {
    def: { type: string; coerce?: boolean; check?: string; in?: ZodNode; checks?: ZodNode[] };
  };
}

function zodOptions(side: Side, onAuthorCode: () => void): Record<string, unknown> {
  return {
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }: { zodSchema: ZodNode; jsonSchema: JsonSchema }): void {
      const { def } = zodSchema._zod;
      Object.assign(jsonSchema, nativeForm(def.type));
      const refined = def.checks?.some((check) => check._zod.def.check === "custom");
      if (refined || ["pipe", "transform", "custom"].includes(def.type)) onAuthorCode();
      if (side === "output") {
        if (def.type === "optional") jsonSchema.omissible = true;
        return;
      }
      if (def.coerce && def.type !== "string") jsonSchema.coerces = true;
      if (def.type === "catch" || def.in?._zod.def.type === "transform") jsonSchema.lenient = true;
    },
  };
}

const KEEPS_TYPE = /^(trim|to_(lower|upper)_case|normalize|brand|flavor|readonly|(sort|filter)_items)/;

function mayBeUndefined(schema: { type: string; default?: unknown }): boolean {
  return ["optional", "nullish", "undefinedable"].includes(schema.type) && schema.default === undefined;
}

function fromValibot(schema: Schema, side: Side): JsonSchema {
  const config: ConversionConfig = {
    target,
    typeMode: side,
    // It throws on `trim` and `check` otherwise, which only the validator needs to know of.
    errorMode: "ignore",
    overrideSchema: ({ valibotSchema, jsonSchema }) => ({
      ...jsonSchema,
      ...nativeForm(valibotSchema.type) as object,
      ...valibotSchema.type === "loose_object" && { additionalProperties: true },
      ...side === "output" && mayBeUndefined(valibotSchema) && { omissible: true },
      ...side === "input" && "fallback" in valibotSchema && { lenient: true },
    }),
    overrideAction: ({ valibotAction, jsonSchema }) => {
      const { kind, type } = valibotAction;
      // These take no offset, and the formats that the converter gives them need one.
      if (/^iso_(date_)?time(_second)?$/.test(type)) {
        return { ...jsonSchema, format: undefined, pattern: Object(valibotAction).requirement.source };
      }
      // The converter would go on describing the value as it was before the transform.
      if (side === "output" && kind === "transformation" && !KEEPS_TYPE.test(type)) {
        return { ...pick(jsonSchema, ["title", "description"]), ...NATIVE[type.slice(3)] as object };
      }
    },
  };
  // The vendor's name is all that tells a valibot schema from another.
  return toJsonSchema(schema as Parameters<typeof toJsonSchema>[0], config) as JsonSchema;
}

const ARKTYPE_OPTIONS = {
  fallback: ({ code, domain, base }: { code: string; domain?: string; base: JsonSchema }): JsonSchema => ({
    ...base,
    ...nativeForm(domain ?? code),
  }),
};
