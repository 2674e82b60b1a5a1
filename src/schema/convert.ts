import { dropChangingDefaults } from "./defaults.ts";
import { ARKTYPE_OPTIONS, markParsers } from "./from-arktype.ts";
import { fromValibot } from "./from-valibot.ts";
import { zodOptions } from "./from-zod.ts";
import type { JsonSchema } from "./json-schema.ts";
import { type Shape, shapeOf } from "./shape.ts";
import {
  type DescribedSchema,
  type Schema,
  type Side,
  validateOnce,
  type Validation,
} from "./standard-schema.ts";

/** An author's schema, in the terms that the kit works in. */
export interface Converted {
  shape: Shape;
  /** Whether the validator itself drops undeclared keys. ArkType, for one, lets them through. */
  strips: boolean;
  validate(value: unknown): Validation<unknown> | Promise<Validation<unknown>>;
}

/** Converts one side of a schema. Throws an error that says what to do if it has no JSON Schema form. */
export function convert(schema: Schema, side: Side): Converted {
  const standard = (schema as Partial<DescribedSchema> | undefined)?.["~standard"];
  if (!standard) throw new TypeError("it is not a schema; pass one such as z.object({ ... })");
  const { vendor, jsonSchema } = standard;
  let { validate } = standard;

  let json: JsonSchema;
  if (vendor === "valibot") json = fromValibot(schema, side);
  else if (!jsonSchema) {
    throw new TypeError("its library gives no JSON Schema; wrap it in withJsonSchema(schema, json)");
  } else {
    // Only the author's own code can make a zod schema async. A schema with none keeps zod's faster `validate`.
    const libraryOptions = vendor === "zod"
      ? zodOptions(side, () => validate = (value) => validateOnce(schema, value))
      : vendor === "arktype"
      ? ARKTYPE_OPTIONS
      : undefined;
    const toJsonSchema = (): JsonSchema => jsonSchema[side]({ target: "draft-2020-12", libraryOptions });
    json = toJsonSchema();
    if (side === "input") dropChangingDefaults(json, toJsonSchema);
  }
  const strips = vendor === "zod" || vendor === "valibot";
  const shape = shapeOf(json, strips);
  if (vendor === "arktype" && side === "input") markParsers(shape, outputShape(schema));
  return { shape, strips, validate };
}

/** The shape of what an input schema produces, or undefined if that has no JSON form, which is allowed. */
function outputShape(schema: Schema): Shape | undefined {
  try {
    return convert(schema, "output").shape;
  } catch {
    return undefined;
  }
}
