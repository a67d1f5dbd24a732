"""`radquorum fuse`."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from consensus import masks
from consensus.masks import files
from consensus.masks.fusion import MAX_READERS, METHODS, REGIONS
from consensus.masks.segments import as_label

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("paths", metavar="MASK...", nargs=-1, required=True, type=FILE)
@click.option("--out", required=True, type=FILE, help="The fused mask, as .nii or .nii.gz.")
@click.option("--probability", type=FILE, help="Also write the probability map here.")
@click.option(
    "--method",
    type=click.Choice(METHODS, case_sensitive=False),
    default="staple",
    show_default=True,
    help="How the masks are combined.",
)
@click.option(
    "--region",
    type=click.Choice(REGIONS, case_sensitive=False),
    default="lesion",
    show_default=True,
    help="The background that STAPLE sees: a fixed multiple of what was marked, or the whole "
    "image, as in SimpleITK.",
)
@click.option("--label", help="The value or named segment to fuse, in files that hold several.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def fuse(
    paths: tuple[Path, ...],
    out: Path,
    probability: Path | None,
    method: str,
    region: str,
    label: str | None,
    as_json: bool,
) -> None:
    """Fuse readers' masks of one image (NIfTI, NRRD or MetaImage), and report their agreement."""
    if not 2 <= len(paths) <= MAX_READERS:
        raise masks.MaskError(f"Give from 2 to {MAX_READERS} masks, one for each reader.")
    taken = {path.resolve() for path in paths}
    for path in filter(None, (out, probability)):
        files.check_ending(path)
        if path.resolve() in taken:
            raise masks.MaskError(f"Writing {path} would replace another of the files. Rename it.")
        taken.add(path.resolve())
    given = files.read_masks(paths, label=as_label(label))
    if label is not None and not any(mask.any() for mask in given.masks):
        raise masks.MaskError(f"No file holds the value {label}. Check --label.")
    if given.contradictory:
        click.echo(
            "Every file's qform and sform disagree on left and right, and so will the result's.",
            err=True,
        )
    fusion = masks.fuse(given.masks, method=method, region=region, grid=given.grid)
    given.write(fusion.mask, out)
    if probability:
        given.write(fusion.probability, probability)
    report = {"method": method, "region": region, **_report(list(map(str, paths)), given, fusion)}
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _print(report, out)


def _report(names: list[str], given: files.MaskFiles, fusion: masks.Fusion) -> dict[str, Any]:
    rates = [
        [None if math.isnan(rate) else rate for rate in values.tolist()]
        for values in (fusion.sensitivity, fusion.specificity)
    ]
    return {
        "iterations": fusion.iterations,
        "converged": fusion.converged,
        "voxels": int(fusion.mask.sum()),
        "volume_ml": given.grid.volume(fusion.mask) / 1000,
        "readers": [
            {
                "file": name,
                "volume_ml": given.grid.volume(mask) / 1000,
                "sensitivity": sensitivity,
                "specificity": specificity,
            }
            for name, mask, sensitivity, specificity in zip(names, given.masks, *rates, strict=True)
        ],
        "pairs": [
            {
                "files": [names[pair.first], names[pair.second]],
                "dice": pair.dice,
                "surface_distance_mm": pair.distance and asdict(pair.distance),
            }
            for pair in masks.compare(given.masks, given.grid)
        ],
        "lone_lesions": [
            {
                "file": names[lesion.reader],
                "volume_ml": lesion.volume_mm3 / 1000,
                "voxel": lesion.voxel[::-1],
            }
            for lesion in masks.find_lone_lesions(given.masks, given.grid)
        ],
    }


def _print(report: dict[str, Any], out: Path) -> None:
    from rich.console import Console
    from rich.table import Table

    def figures(*values: float | None) -> list[str]:
        return ["–" if value is None else f"{value:.3f}" for value in values]

    console = Console(markup=False, highlight=False)
    numbers = {reader["file"]: str(number) for number, reader in enumerate(report["readers"], 1)}
    readers = Table("Reader", "File", "mL", "Sensitivity", "Specificity")
    for reader in report["readers"]:
        rates = figures(reader["volume_ml"], reader["sensitivity"], reader["specificity"])
        readers.add_row(numbers[reader["file"]], reader["file"], *rates)
    pairs = Table("Readers", "Dice", "Mean surface mm", "95% mm", "Greatest mm")
    for pair in report["pairs"]:
        distances = (pair["surface_distance_mm"] or {}).values()
        pairs.add_row(
            " and ".join(map(numbers.__getitem__, pair["files"])),
            *figures(pair["dice"], *distances),
        )
    console.print(readers, pairs)
    for lesion in report["lone_lesions"]:
        click.echo(
            f"Only {lesion['file']} has the lesion of {lesion['volume_ml']:.3f} mL "
            f"at voxel {lesion['voxel']}."
        )
    if not report["converged"]:
        click.echo(f"STAPLE had not settled after {report['iterations']} iterations.")
    click.echo(f"Wrote {out}: {report['volume_ml']:.3f} mL.")
