"""The fields of the forms that the pages and the API both take."""

from typing import Any

from flask import request

from app.localisation import importing
from app.localisation.models import Laterality
from app.projects.models import Project
from consensus.masks.segments import as_label
from radquorum.errors import InputError


def uploaded() -> bytes:
    if not (file := request.files.get("file")):
        raise InputError("Choose a mask file, and send it as `file`.")
    return file.read()


def whole_number(name: str) -> int | None:
    text = request.form.get(name, "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        raise InputError(f"The {name} is {text[:40]!r}. Give a whole number.") from None


def import_mask(project: Project) -> dict[str, Any]:
    case, finding, reader, side = (
        request.form.get(name, "").strip() for name in ("case", "finding", "reader", "side")
    )
    if side and side.lower() not in list(Laterality):
        raise InputError(f"The side is {side[:40]!r}. Give one of {', '.join(Laterality)}.")
    return importing.import_mask(
        importing.find_case(project, case),
        finding,
        reader,
        uploaded(),
        side=Laterality(side.lower()) if side else None,
        label=as_label(request.form.get("label")),
    )
