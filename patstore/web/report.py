"""`report`: one HTML file with everything in it. Light to import, so that a current one costs nothing."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from patstore.errors import InputError
from patstore.runtime.workers import Workers
from patstore.store.connection import Store
from patstore.store.outputs import replacing, require_file_name, require_own
from patstore.store.staleness import report_signature

_FIRST_RELEASES_STAMP = re.compile(rb'<meta name="generator" content="patstore [0-9a-f]{16}">')


def report(
    store: Store, output: str | Path | None, families: Sequence[str], workers: Workers, force: bool = False
) -> Path:
    """Write the stored motifs' report, of all families or of those named, unless the file is current."""
    path = Path(output or store.path.with_name(f"{store.path.stem}-report.html")).expanduser().absolute()
    require_file_name(store, path)
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(f"The report is HTML, so it can't be written as {path.name}. End the name in .html.")
    if not force:
        require_own(path, _is_unedited_report, "report")
    with store.read() as connection:
        stamp = report_signature(connection, list(families))
        if not force and path.exists() and stamp.encode() in _head(path):
            return path

        earlier = path.read_text("utf-8") if not force and path.exists() else ""

        from patstore.web.contents import read_contents
        from patstore.web.page import page_parts

        contents = read_contents(connection, store.path, families, earlier)
    with replacing(store, [path]) as (draft,), draft.open("wb") as file:
        digest = hashlib.sha256()
        for part in map(str.encode, page_parts(contents.parts(workers), stamp)):
            digest.update(part)
            file.write(part)
        file.write(_seal(digest.hexdigest()))
    return path


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _seal(digest: str) -> bytes:
    """A report's last line, with the digest of the rest, so that it shows by itself whether it was edited."""
    return f"<!-- patstore {digest} -->\n".encode()


def _is_unedited_report(path: Path) -> bool:
    if _FIRST_RELEASES_STAMP.search(_head(path)):  # Its reports have no seal.
        return True
    page = path.read_bytes()
    return page.endswith(_seal(hashlib.sha256(page[: page.rfind(b"<!-- patstore ")]).hexdigest()))
