import pytest

from prose.safe_html import TAGS_LIMIT, has_html, render_safe_html


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Hi <!-- a\n\nsecret --><b>you</b>", "<p>Hi <b>you</b></p>"),
        ("Hi.<!-- never closed", "<p>Hi.</p>"),
        ("<div style='color: red' id=x>\n    *waves*</div>", "<div>\n<em>waves</em></div>"),
        ("<style>p { top: 0 }</style><script>go()</script>Hi.", "<p>Hi.</p>"),
        ('<img src="https://example.com/a.png" onerror="go()">![](https://example.com/b.png)', ""),
        ("<Status>3 < 4</Status>", "<p>3 &lt; 4</p>"),
        ("<br>\n\n> Quoted", "<p><br></p>\n<blockquote>\n<p>Quoted</p>\n</blockquote>"),
        ("<i>&lt;script&gt;</i>", "<p><i>&lt;script&gt;</i></p>"),
    ],
)
def test_only_formatting_is_left(written, shown):
    assert has_html(written)
    assert render_safe_html(written).replace("<p></p>", "").strip() == shown


def test_a_link_leads_only_to_another_site():
    html = render_safe_html("<a href='javascript:go()'>a</a> [b](/out/) [c](https://example.com/)")

    assert html.count("href") == 1
    assert 'href="https://example.com/" target="_blank" rel="noopener noreferrer"' in html


def test_unclosed_tags_do_not_multiply():
    bold = "".join(f"<b class=c{n}>" for n in range(300))
    link = f"<a href='https://example.com/{'a' * 5_000}'>"

    html = render_safe_html(f"<p>{bold}{link}" + "<p>x" * 100)

    assert (html.count("x"), html.count("href")) == (100, 0)
    assert html.count("<b>") < 1_000


@pytest.mark.parametrize("written", ["<div>" * (TAGS_LIMIT + 1), "<b>" + "[" * 60_000], ids=len)
def test_too_much_is_not_formatted(written):
    assert render_safe_html(written) is None


def test_prose_with_angle_brackets_is_not_html():
    assert not has_html("I <3 you, and 2 < 3 > 1. <https://example.com>")
