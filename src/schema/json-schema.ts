/** A JSON Schema, draft 2020-12. */
export interface JsonSchema {
  /** The kind of value. */
  type?: string | readonly string[];
  /** A short label. */
  title?: string;
  /** What the value means. */
  description?: string;
  /** The kind of string, such as `date-time`. */
  format?: string;
  /** The only values allowed. */
  enum?: readonly unknown[];
  /** An object's fields. */
  properties?: Record<string, JsonSchema>;
  /** The fields that must be present. */
  required?: readonly string[];
  /** An array's items. */
  items?: JsonSchema | boolean;
  /** Alternatives, of which one must match. */
  anyOf?: readonly JsonSchema[];
  /** Any other keyword. */
  [keyword: string]: unknown;
}
