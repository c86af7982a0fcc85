// Real servers mix dialects. Where the meaning is beyond doubt, their schemas are respelled instead of refused.
import { type JsonObject, omit, toList, toObject } from "../../base/json.js";
import type { Dialect } from "../../surface/dialect.js";
import { mapSchemas } from "../../surface/schema-walk.js";

const EXCLUSIVE_OF = { minimum: "exclusiveMinimum", maximum: "exclusiveMaximum" };

export function repaired(root: JsonObject, dialect: Dialect): JsonObject {
  const respelled = mapSchemas(root, (original) => {
    // With $async, ajv returns a promise, which would pass for success.
    const schema = omit(original, "$async", "$schema", ...(dialect === "draft-04" ? [] : ["id"]));
    if (schema.type === undefined) delete schema.nullable;
    if (Array.isArray(schema.enum) && schema.enum.length === 0) return { not: {} };
    if (dialect === "2020-12") respellTuple(schema);
    if (dialect !== "draft-04") respellBounds(schema);
    hoistRequired(schema);
    return schema;
  });
  return mapSchemas(respelled, (schema) => (typeof schema.required === "boolean" ? omit(schema, "required") : schema));
}

function respellTuple(schema: JsonObject): void {
  if (!Array.isArray(schema.items) || schema.prefixItems !== undefined) return;
  schema.prefixItems = schema.items;
  schema.items = schema.additionalItems ?? true;
  delete schema.additionalItems;
}

function respellBounds(schema: JsonObject): void {
  for (const [bound, exclusive] of Object.entries(EXCLUSIVE_OF)) {
    if (typeof schema[exclusive] === "boolean") schema[exclusive] = schema[exclusive] ? schema[bound] : undefined;
  }
}

/** Draft-03 wrote `required: true` on the property itself. */
function hoistRequired(schema: JsonObject): void {
  const names = Object.entries(toObject(schema.properties)).flatMap(([name, property]) =>
    toObject(property).required === true ? [name] : [],
  );
  if (names.length > 0 && schema.required !== true)
    schema.required = [...new Set([...toList(schema.required), ...names])];
}
