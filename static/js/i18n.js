// Django's JavaScriptCatalog defines `django`. An English page doesn't load it.
const { catalog = {}, pluralidx = (count) => Number(count !== 1) } = globalThis.django ?? {};
const PLACEHOLDER = /%\((\w+)\)s/g;
// A longer text is no message of ours, and isn't worth matching.
const LONGEST_MESSAGE = 600;

export const language = document.documentElement.lang || "en";

const lists = new Intl.ListFormat(language);
let patterns;

/** Translate a whole sentence, and fill its `%(name)s` placeholders from `values`. */
export function gettext(message, values) {
  return fill(find(message) ?? message, values);
}

/** The same, for a sentence that depends on a number, which it calls `%(count)s`. */
export function ngettext(singular, plural, count, values) {
  const form = Object.hasOwn(catalog, singular) && catalog[singular][Number(pluralidx(count))];
  return fill(form || (count === 1 ? singular : plural), { count, ...values });
}

/**
 * Translate what the server wrote. It writes English, marked with `gettext_noop` and with its
 * placeholders already filled. A text that isn't in the catalog comes back as it is.
 */
export function translateMessage(text) {
  if (typeof text !== "string" || text.length > LONGEST_MESSAGE) return text;
  if (find(text)) return find(text);
  patterns ??= Object.keys(catalog)
    .filter((message) => message.includes("%(") && find(message))
    .sort((a, b) => countFixed(b) - countFixed(a))
    .map((message) => [buildPattern(message), find(message)]);
  const [pattern, translation] = patterns.find(([each]) => each.test(text)) ?? [];
  if (!pattern) return text;
  // A message may hold another, or name the narrator. Any other value stays as it was written.
  const { groups } = pattern.exec(text);
  const inner = { message: translateMessage(groups.message), names: translateMessage(groups.names) };
  return fill(translation, { ...groups, ...inner });
}

export function formatList(items) {
  return lists.format(items);
}

export function formatPercent(fraction) {
  return fraction.toLocaleString(language, { style: "percent" });
}

export function formatTokens(count) {
  return ngettext("%(count)s token", "%(count)s tokens", count);
}

function find(message) {
  return typeof catalog[message] === "string" ? catalog[message] : undefined;
}

function fill(message, values = {}) {
  return message.replace(PLACEHOLDER, (_, name) => (values[name] ?? "").toLocaleString(language));
}

function countFixed(message) {
  return message.replace(PLACEHOLDER, "").length;
}

function buildPattern(message) {
  const escaped = message.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const toGroup = (_, name) => `(?<${name}>${name === "number" ? "\\d+" : ".+?"})`;
  return new RegExp(`^${escaped.replace(/%\\\((\w+)\\\)s/g, toGroup)}$`);
}
