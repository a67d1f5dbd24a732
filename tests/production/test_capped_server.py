"""A server with little memory refuses uploads, tables and YAML past each stated limit."""

import io
import json
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import polars as pl
import pytest
import xlsxwriter

from tests.production.crowd import Person
from tests.production.processes import PATIENCE_SECONDS

MIB = 2**20
UPLOADS = {
    ("POST", "releases"): 4 * MIB,
    ("PUT", "ontology/draft"): 6 * MIB,
    ("POST", "keys"): 32 * MIB,
    ("POST", "reads"): 256 * MIB,
    ("POST", "imports"): 8192 * MIB,
}


def stray_cell():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["case", "findings"])
        sheet.write("XFD1048576", "stray")
    return file.getvalue()


def swollen_workbook():
    with zipfile.ZipFile(file := io.BytesIO(stray_cell()), "a") as archive:
        archive.writestr("xl/more.xml", b"")
        archive.filelist[-1].file_size = 2**31
    return file.getvalue()


def long_parquet():
    nothing = pl.repeat(None, 50_000_001, dtype=pl.Boolean)
    frame = pl.select(nothing.alias(name) for name in ("case", "findings", "use", "note"))
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def aliases(first, levels):
    """Each level names the one before ten times."""
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels))
    return "\n".join([f"a0: &a0 {first}", *lines])


TABLES = {
    "the most is 16,384": lambda: b"case,findings" + b",x" * 400_000 + b"\n1,2\n",
    "over 4,000,000 characters": lambda: b"case,findings\n" + b"," * 30_000_000,
    "over 30,000,000 cells": stray_cell,
    "over 1 GB": swollen_workbook,
    "over 200,000,000 cells": long_parquet,
}
TREES = (
    ("up to 5 MB", "- a\n" * 1_300_000),
    ("more than 32 deep", "- " * 1_000_000),
    ("aliases expanded", aliases("a", 12)),
    ("aliases expanded", aliases("a" * 1_000_000, 4)),
)


def announce(port, token, method, path, size):
    """The answer to a request whose body never comes."""
    headers = {"Authorization": f"Bearer {token}", "Content-Length": size}
    is_form = not path.endswith("releases")
    headers["Content-Type"] = "multipart/form-data; boundary=x" if is_form else "application/json"
    with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        return answer.status, json.load(answer)["message"]


@pytest.mark.parametrize("database", ["sqlite"])
def test_each_is_refused_with_its_cause(world, settings, fleet):
    server = fleet.serve("--no-worker", module="tests.capped", **settings)
    manager = Person(world, "manager", [server.url])
    for (method, path), size in UPLOADS.items():
        status, said = announce(server.port, manager.token, method, f"{world.api}/{path}", size + 1)
        assert (status, "at most" in said) == (413, True), path
    answers = [
        (cause, manager.send("POST", "keys", files={"table": ("keys", write())}))
        for cause, write in TABLES.items()
    ]
    answers += [
        (cause, manager.send("PUT", "ontology/draft", files={"file": ("tree.yaml", text)}))
        for cause, text in TREES
    ]
    for cause, answer in answers:
        assert (answer.status_code, cause in answer.text) == (422, True), (cause, answer.text)
