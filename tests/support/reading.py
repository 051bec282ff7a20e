"""Small price files, and what is said of them."""

import re
from pathlib import Path


def as_flags(text: str) -> str:
    """Names settings as the command line does."""
    return re.sub(r"`([a-z-]+)(=[^`]*)?`", lambda m: f"--{m[1]}" + (f" {m[2][1:]}" if m[2] else ""), text)


def save(folder: Path, content: str | bytes, name: str = "prices.csv") -> str:
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name
