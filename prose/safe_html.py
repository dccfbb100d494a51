"""Turn an author's mix of Markdown and HTML into HTML that only formats text."""

import re
from functools import lru_cache
from html import unescape

import nh3
from markdown_it import MarkdownIt

CACHED_TEXTS = 64
TAGS_LIMIT = 4_000
CLEANED_LIMIT = 50_000

_TAG_OR_COMMENT = re.compile(r"<(?:!--|/?[a-zA-Z][\w-]*[\s/>])")
# A parser opens each unclosed one of these again in every paragraph, unless three alike are open.
# With attributes they all differ, and a short text would grow by the square of its length.
_REOPENED_TAG = re.compile(
    r"(?i)<(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]([^<>]*+)>?"
)
_ADDRESS = re.compile(r"""(?i)href=(?:"[^"]{1,500}"|'[^']{1,500}'|[^\s"']{1,500}+(?!\S))""")
# No tag or attribute here runs code, loads anything or reaches outside its turn.
_CLEANER = nh3.Cleaner(
    tags={
        *("p", "div", "center", "br", "hr", "blockquote", "pre", "details", "summary"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt", "dd"),
        *("table", "caption", "thead", "tbody", "tr", "th", "td"),
        *("a", "b", "strong", "i", "em", "u", "s", "del", "ins", "mark", "small", "sub", "sup"),
        *("q", "code", "ruby", "rt", "rp"),
    },
    clean_content_tags={"script", "style", "title", "iframe", "noscript", "textarea", "svg"},
    attributes={
        "*": set(),
        "a": {"href"},
        "details": {"open"},
        "ol": {"start"},
        **{cell: {"colspan", "rowspan"} for cell in ("th", "td")},
    },
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https"},
    url_relative="deny",
)
_TAG = re.compile(r"<[^>]*>")
_LINE_BREAKS = re.compile(r"(?:</?(?:p|div|br|hr|li|tr|h\d|details|summary)\b[^>]*>\s*)+")
# Authors write *gestures* inside their tags and indent them freely, so no line is taken as raw.
_MARKDOWN = MarkdownIt("commonmark").disable(["html_block", "code", "reference"])


def has_html(text: str) -> bool:
    return _TAG_OR_COMMENT.search(text) is not None


@lru_cache(maxsize=CACHED_TEXTS)
def render_safe_html(text: str) -> str | None:
    """Return HTML with no comment, script, style or picture, or None if it is past a limit.

    Unknown tags leave their text.
    """
    # Cleaned first too, because Markdown would show a comment that has a blank line in it.
    cleaned = _clean(text)
    return cleaned and _clean(_MARKDOWN.render(cleaned.replace("&gt;", ">")))


def strip_html(text: str) -> str | None:
    """Return the words that a page would show, in lines, or None if it is past a limit."""
    if (cleaned := _clean(text)) is None:
        return None
    lines = _LINE_BREAKS.split(cleaned)
    return unescape("\n".join(_TAG.sub("", line).strip() for line in lines)).strip()


def _clean(html: str) -> str | None:
    if html.count("<") > TAGS_LIMIT:
        return None
    cleaned = _CLEANER.clean(_REOPENED_TAG.sub(_drop_attributes, html))
    return cleaned if len(cleaned) <= CLEANED_LIMIT else None


def _drop_attributes(tag: re.Match[str]) -> str:
    address = _ADDRESS.search(tag[2]) if tag[1].lower() == "a" else None
    return f"<a {address[0]}>" if address else f"<{tag[1]}>"
