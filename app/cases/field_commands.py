import click

from app.cases import fields
from app.core.terminal import json_option, on_platform, print_json, print_records
from app.projects import projects


def _summary(field: fields.FieldRecord) -> str:
    if field["lowest"] is not None:
        return f"{field['lowest']:g} to {field['highest']:g}"
    return ", ".join(list(field["values"])[:5]) + ", …" * (len(field["values"]) > 5)


@click.command("fields")
@click.argument("name", metavar="PROJECT")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Keep it from later case tables.")
@click.option("--drop", multiple=True, metavar="FIELD", help="Delete it and its values.")
@json_option
@on_platform
def fields_(name: str, keep: tuple[str, ...], drop: tuple[str, ...], as_json: bool) -> None:
    """List the columns of case tables that a project keeps as fields, after any changes."""
    project = projects.find(name)
    for each in {fields.find(project, each).name for each in drop}:
        fields.drop(project, each)
    fields.keep(project, keep)
    records = fields.records(project)
    if as_json:
        print_json(records)
        return
    listed = [
        {"field": r["name"], "kind": r["kind"], "cases": r["cases"], "values": _summary(r)}
        for r in records
    ]
    print_records(listed, False, "No fields. `radquorum import --keep-column NAME` keeps one.")
