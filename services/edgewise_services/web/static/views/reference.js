// The HTTP API's reference, drawn from its OpenAPI document.

import { ApiError, PATIENCE_SECONDS, session } from "../api.js";
import { $, errorNotice, h } from "../dom.js";

export async function show() {
  let spec;
  try {
    spec = await (
      await fetch("openapi.json", { signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) })
    ).json();
  } catch {
    return $("#api").replaceChildren(errorNotice("The reference did not load", new ApiError(0), show));
  }
  const operations = Object.entries(spec.paths).flatMap(([path, verbs]) =>
    Object.entries(verbs).map(([verb, operation]) => ({ path, verb, ...operation })),
  );
  const sections = [...Map.groupBy(operations, ({ tags }) => tags[0])].flatMap(([tag, group]) => [
    h("h2", {}, tag),
    ...group.map((operation) => described(operation, spec.components.schemas)),
  ]);
  $("#api").replaceChildren(
    h(
      "div.row.heading",
      {},
      h("h1", {}, "HTTP API"),
      h("a.button", { href: "openapi.json" }, "openapi.json"),
    ),
    h("p.hint", {}, spec.info.description),
    h("p.hint", {}, marked("In the examples, `$ID` is an image's id and `$KEY` is your key.")),
    ...sections,
  );
}

function described(operation, schemas) {
  const { path, verb, summary, description, parameters = [], requestBody, responses } = operation;
  const answer = responses[200]?.content?.["application/json"]?.schema;
  const rows = parameters.map(({ name, required, description, schema }) => {
    const usual = required ? "required" : String(schema.default ?? "") && `default ${schema.default}`;
    const kind = [outline(schema, schemas).replace(" | null", ""), usual].filter(Boolean).join(", ");
    return h(
      "tr",
      {},
      h("td", {}, h("code", {}, name)),
      h("td", {}, h("p", {}, marked(description)), h("p.hint", {}, kind)),
    );
  });
  return h(
    "details.card",
    {},
    h(
      "summary",
      {},
      h("span.verb", { "data-verb": verb }, verb.toUpperCase()),
      h("code", {}, path),
      h("span.hint", {}, summary),
    ),
    h(
      "div.stack",
      {},
      description && h("p", {}, marked(description)),
      requestBody && h("p", {}, h("strong", {}, "Body. "), marked(requestBody.description)),
      h("pre.example", {}, curl(operation)),
      rows.length && h("table", {}, rows),
      answer && [h("strong", {}, "Answer"), h("pre", {}, outline(answer, schemas))],
    ),
  );
}

/** Text in which `backquotes` mark code. */
const marked = (text = "") => text.split("`").map((part, place) => (place % 2 ? h("code", {}, part) : part));

/** It has the parameters that are required or have an example. $KEY and $ID are the reader's to set. */
function curl({ path, verb, parameters = [], requestBody, security }) {
  const query = parameters
    .filter(({ in: place, required, schema }) => place === "query" && (required || schema.examples))
    .map(({ name, schema }) => `${name}=${encodeURIComponent(schema.examples?.[0] ?? name.toUpperCase())}`)
    .join("&");
  const address = new URL(`.${path.replace("{id}", "$ID")}${query && "?"}${query}`, location.href);
  const json = requestBody?.content["application/json"]?.example;
  return [
    "curl",
    verb !== "get" && (verb !== "post" || !requestBody) && `-X ${verb.toUpperCase()}`,
    requestBody &&
      (json ? `--json '${JSON.stringify(json).replaceAll("$ID", `'"$ID"'`)}'` : "--data-binary @photo.jpg"),
    session.needs_key && security && '-H "Authorization: Bearer $KEY"',
    `"${address.href.replaceAll("%24", "$")}"`,
  ]
    .filter(Boolean)
    .join(" ");
}

function outline(schema, schemas, indent = "") {
  const inner = (part) => outline(part, schemas, indent);
  if (schema.$ref) return inner(schemas[schema.$ref.split("/").at(-1)]);
  if (schema.anyOf) return schema.anyOf.map(inner).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(inner).join(", ")}]`;
  if (schema.items) return `[${inner(schema.items)}, …]`;
  if (!schema.properties) return schema.format ?? schema.type;
  const lines = Object.entries(schema.properties).map(
    ([name, part]) => `${indent}  ${name}: ${outline(part, schemas, `${indent}  `)}`,
  );
  return `{\n${lines.join("\n")}\n${indent}}`;
}
