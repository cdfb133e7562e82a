"""From a file's bytes to its text."""

import logging

import chardet

from dsl.errors import TableError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)), "gb18030", "big5")
WESTERN, WESTERN_ODDS = "cp1252", 10  # a few words say little about a code page, and most files are Western
_CONTROLS = bytes.maketrans(b"\v\f\x1a\x1b", b"    ")  # text holds these too, such as pasted colour codes


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """The text, with a line feed at the end of each line."""
    encoding = encoding or _encoding(data)
    try:
        data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise TableError(f"{encoding!r} is not an encoding. Give one such as 'utf-8' or 'cp1250'.") from None
    except UnicodeError:
        raise TableError(f"The text is not {encoding}. {_advice('cp1250')}") from None
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def _encoding(data: bytes) -> str:
    """Unicode and Western text are read unasked. Any other code page is only a guess, so it is suggested."""
    guesses = chardet.detect_all(
        data.translate(_CONTROLS),
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=UNICODE + CODE_PAGES,
        compat_names=False,
    )
    best = max(guesses, key=lambda g: g["confidence"] * (WESTERN_ODDS if g["encoding"] == WESTERN else 1))
    if not (encoding := best["encoding"]):
        raise TableError("This is neither text nor a workbook. Save the table as CSV, TSV or xlsx.")
    if encoding not in (*UNICODE, WESTERN):
        raise TableError(
            f"The text is neither Unicode nor Western: it looks like {encoding}. {_advice(encoding)}"
        )
    if encoding == WESTERN and not data.isascii():
        logging.getLogger("mdl").warning(
            "The text is not Unicode, so it is read as Western (cp1252). Do its letters look wrong? %s",
            _advice("cp1250"),
        )
    return encoding


def _advice(encoding: str) -> str:
    return f"Save it as UTF-8 or xlsx, or name its encoding, as in --encoding {encoding}."
