// The parts of small OpenAPI documents.
export const [string, integer] = [{ type: "string" }, { type: "integer" }];
export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const param = (place: string, name: string, schema: object = string, more = {}) => ({
  in: place,
  name,
  schema,
  ...more,
});
export const body = (schema: object, type = "application/json", more = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...more } } },
});
export const documentOf = (paths: object, components = {}, openapi = "3.0.3") => ({
  openapi,
  info: {},
  paths,
  components,
});
