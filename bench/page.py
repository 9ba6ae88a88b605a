"""Rewrites the marked regions of a Markdown page, and leaves the rest as it is."""

from pathlib import Path


def split(page: Path, region: str) -> tuple[str, str]:
    """The page up to the end of the region's first mark, and from the start of its second."""
    begin, end = f"<!-- bench: {region} -->", f"<!-- end: {region} -->"
    try:
        text = page.read_text(encoding="utf-8")
    except OSError as error:
        raise SystemExit(f"Cannot read {page}: {error.strerror}") from error
    if text.count(begin) != 1 or text.count(end) != 1 or text.index(end) < text.index(begin):
        raise SystemExit(f"{page} must have {begin} once, and after it {end} once.")
    return text[: text.index(begin) + len(begin)], text[text.index(end) :]


def rewrite(page: Path, region: str, content: str) -> None:
    before, after = split(page, region)
    staged = page.with_name(f".{page.name}.partial")
    staged.write_text(f"{before}\n{content}\n{after}", encoding="utf-8")
    staged.replace(page)
