// Markdown to DOM nodes. Only the lexer of `marked` runs: no HTML string is ever made or parsed.

import { Marked } from "../vendor/marked/marked.esm.js";
import { build } from "./dom.js";

// In a story, tags, indented lines and "[Name]: words" are prose, so those rules never match.
const noMatch = () => undefined;
const marked = new Marked({
  gfm: false,
  tokenizer: { html: noMatch, tag: noMatch, code: noMatch, def: noMatch },
});

const wrapIn = (tag) => (token) => build(tag, {}, ...renderTokens(token.tokens));

const RENDERERS = {
  paragraph: wrapIn("p"),
  heading: wrapIn("h3"),
  blockquote: wrapIn("blockquote"),
  list_item: wrapIn("li"),
  strong: wrapIn("strong"),
  em: wrapIn("em"),
  list: ({ ordered, start, items }) =>
    build(ordered ? "ol" : "ul", ordered ? { start } : {}, ...renderTokens(items)),
  code: ({ text }) => build("pre", {}, text),
  codespan: ({ text }) => build("code", {}, text),
  hr: () => build("hr"),
  br: () => build("br"),
  space: () => [],
  escape: ({ text }) => text,
  text: ({ tokens, raw }) => (tokens ? renderTokens(tokens) : raw),
  link: renderLink,
};

/** Return the nodes that show `text`. HTML, images and unknown syntax show as they were typed. */
export function renderMarkdown(text) {
  try {
    return renderTokens(marked.lexer(text));
  } catch {
    return [build("p", {}, text)]; // Nested too deeply for the stack, but still worth reading.
  }
}

function renderTokens(tokens) {
  return tokens.flatMap((token) => RENDERERS[token.type]?.(token) ?? token.raw);
}

function renderLink({ href, tokens, raw }) {
  if (!/^https?:\/\//i.test(href)) return raw;
  const properties = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return build("a", properties, ...renderTokens(tokens));
}
