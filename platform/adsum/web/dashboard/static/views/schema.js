// Reads the JSON Schemas of content, and shows them as tables of fields.

import { h } from "../ui/dom.js";
import { json } from "../ui/format.js";
import { badge, table } from "../ui/widgets.js";

const WORDS = { string: "text", boolean: "true or false", null: "nothing" };

/** A schema without its reference, and without the choice of null that makes it optional. */
export function resolved(schema, root) {
  const { $ref, anyOf, ...rest } = schema;
  const choices = anyOf?.filter((choice) => choice.type !== "null");
  if ($ref) return { ...resolved(root.$defs?.[$ref.split("/").pop()] ?? {}, {}), ...rest };
  if (choices?.length === 1) return { ...resolved(choices[0], root), ...rest, nullable: true };
  return schema;
}

export function isBytes(schema) {
  return /^(base64|binary)/.test(schema.format) || schema.contentEncoding === "base64";
}

export function fieldsOf(schema, root = schema) {
  const { properties = {}, required = [] } = resolved(schema, root);
  return Object.entries(properties)
    .filter(([name]) => name !== "@type")
    .map(([name, own]) => ({
      name,
      required: required.includes(name),
      schema: resolved(own, root),
      note: own.description,
    }));
}

export function typeName(given, root = given, depth = 0) {
  const schema = resolved(given, root);
  const inner = (part) => (depth > 3 ? "…" : typeName(part, root, depth + 1));
  const choices = schema.anyOf ?? schema.oneOf;
  if (schema.properties?.["@type"]) return schema.properties["@type"].const;
  if (schema.enum || "const" in schema) return (schema.enum ?? [schema.const]).join(" | ");
  if (choices)
    return choices
      .filter((one) => one.type !== "null")
      .map(inner)
      .join(" or ");
  if (schema.prefixItems) return `(${schema.prefixItems.map(inner).join(", ")})`;
  if (schema.type === "array") return `list of ${inner(schema.items ?? {})}`;
  if (isBytes(schema)) return "bytes";
  return schema.format ?? WORDS[schema.type] ?? schema.type ?? "anything";
}

function defaultOf({ required, schema }) {
  if (required) return "required";
  return (schema.default ?? null) === null ? "optional" : h("code", JSON.stringify(schema.default));
}

/** The fields of a content, and beneath them its whole schema. */
export function schemaView(schema, { hidden = [], result } = {}) {
  const name = (one) => [
    h("span.mono", one.name),
    " ",
    hidden.includes(one.name) && badge("private", "warn"),
  ];
  const columns = [
    { title: "Field", cell: name },
    {
      title: "Type",
      cell: (one) => [typeName(one.schema, schema), one.note && h("div.muted", prose(one.note))],
    },
    { title: "Default", cell: defaultOf, class: "muted" },
  ];
  const fields = fieldsOf(schema);
  const source = (title, value) =>
    h("details.fine", h("summary.muted", title), h("pre", json(value)));
  return [
    fields.length > 0 && h("div.slots", table(columns, fields)),
    source("JSON Schema", schema),
    result && source("JSON Schema of the result", result),
  ];
}

/** A docstring, with what it has in backticks as code. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}

/** A content's name with a line about it, which opens to show more. */
export function entry(title, doc, more) {
  const [first, ...rest] = doc.split("\n\n");
  const body = h("div.stack.tight");
  const ontoggle = () => {
    if (!body.firstChild)
      body.append(
        ...[rest.map((text) => h("p.muted", prose(text))), more()].flat(2).filter(Boolean),
      );
  };
  return h(
    "details.entry",
    { ontoggle },
    h("summary", h("span.row", title), first && h("span.muted.fine", prose(first))),
    body,
  );
}
