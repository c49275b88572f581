"""Workbooks for the tests of the readers."""

import io
import zipfile

import openpyxl


def workbook(rows, *edits):
    """Each edit replaces some bytes of the XML, to give what other programs write."""
    book, plain, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"<v></v>", b"<v/>").replace(b" />", b"/>")
            for old, new in edits:
                content = content.replace(old, new)
            target.writestr(name, content)
    return edited.getvalue()
