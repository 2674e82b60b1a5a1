// Brings a document of any version into the form of OpenAPI 3.1.
import { upgrade } from "@scalar/openapi-upgrader";
import { fieldsOf, isObject } from "../../base/objects.ts";
import { quote } from "../../base/text.ts";

/** The extension that holds a Swagger 2.0 list's `collectionFormat`. OpenAPI 3 has no style for some of them. */
export const COLLECTION_FORMAT = "x-chat-kit-collection-format";

/** The extension of a required `formData` field, which makes its body required too. */
export const REQUIRES_BODY = "x-chat-kit-requires-body";

/** A copy of a document, in the form of 3.1 or later. Throws if it is not an OpenAPI document. */
export function upgraded(given: unknown): Record<string, unknown> {
  const field = fieldsOf(given).openapi === undefined ? "swagger" : "openapi";
  const stated = fieldsOf(given)[field];
  if (stated === undefined) throw cannotRead('pass the parsed object, with a field such as openapi: "3.1.0"');
  // YAML reads an unquoted 2.0 as the number 2.
  const version = String(stated).replace(/^\d$/, "$&.0");
  if (!version.startsWith(field === "swagger" ? "2.0" : "3.")) {
    throw cannotRead(
      `its \`${field}\` is ${quote(version)}, and only Swagger 2.0 and OpenAPI 3 are supported`,
    );
  }
  const document = { ...JSON.parse(JSON.stringify(given)), [field]: version };
  if (field === "swagger") markParameters(document);
  return upgrade(document, "3.1") as Record<string, unknown>;
}

/** Copies what the upgrader would lose into extensions, which it keeps. */
function markParameters({ paths, parameters: shared }: Record<string, unknown>): void {
  const owners = Object.values(fieldsOf(paths)).flatMap((item) => [item, ...Object.values(fieldsOf(item))]);
  const parameters = [
    ...Object.values(fieldsOf(shared)),
    ...owners.flatMap((one) => fieldsOf(one).parameters),
  ];
  for (const parameter of parameters.filter(isObject)) {
    if (parameter.type === "array") parameter[COLLECTION_FORMAT] = parameter.collectionFormat ?? "csv";
    if (parameter.in === "formData" && parameter.required === true) parameter[REQUIRES_BODY] = true;
  }
}

function cannotRead(reason: string): TypeError {
  return new TypeError(`Cannot read the OpenAPI document: ${reason}`);
}
