from collections.abc import Iterator

# Best first.
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def split_pages(text: str, length: int) -> Iterator[str]:
    """Cut a text into pieces of at most this length, between paragraphs where it can."""
    start = 0
    while start < len(text):
        end = start + length
        if end < len(text):
            found = ((text.rfind(mark, start + length // 2, end), mark) for mark in _BREAKS)
            end = next((at + len(mark) for at, mark in found if at >= 0), end)
        if page := text[start:end].strip():
            yield page
        start = end
