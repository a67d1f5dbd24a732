"""The `radquorum` command. A subcommand's module is imported only when it runs."""

import gc
import sys
from importlib import import_module

import click

# name: (module:attribute, summary). The summary is here so that --help imports nothing.
COMMANDS = {
    "demo": ("app.demo.commands:demo", "Run a populated sample in a folder of its own."),
    "simulate": ("app.demo.simulate:simulate", "Rehearse a whole programme on phantoms."),
    "serve": ("app.server:serve", "Run the web server and a local worker."),
    "worker": ("app.worker:worker", "Run background jobs."),
    "jobs": ("app.operations.job_commands:jobs", "List a project's jobs, and cancel one."),
    "backup": ("app.operations.commands:backup", "Copy everything to a folder, while serving."),
    "restore": ("app.operations.commands:restore", "Bring a backup back, into either database."),
    "check": ("app.operations.commands:check", "Verify the database against the store."),
    "user": ("app.accounts.commands:user", "Invite people and issue API tokens."),
    "project": ("app.projects.commands:project", "Make projects, add members, change settings."),
    "ontology": ("app.gate.ontology_commands:ontology", "Change a project's tree of findings."),
    "import": ("app.cases.commands:import_", "Import DICOM folders, zips and NIfTI files."),
    "import-pacs": ("app.cases.commands:import_pacs", "Import from a PACS by DICOMweb."),
    "import-reads": ("app.scoring.commands:import_reads", "Import earlier reads from a table."),
    "cases": ("app.search.commands:cases", "List or search a project's cases."),
    "case": ("app.cases.commands:case", "Show, hold or release a case, or change its series."),
    "fields": ("app.cases.field_commands:fields_", "Keep or drop case tables' other columns."),
    "words": ("app.cases.word_commands:words_", "Review, strike and keep words of reports."),
    "duplicates": ("app.cases.duplicate_commands:duplicates_", "Say which patients are one."),
    "images": ("app.releases.commands:images", "Write each case's primary series as NIfTI."),
    "consensus": ("app.scoring.commands:consensus", "Refit a project's consensus."),
    "training": ("app.quality.commands:training", "Curate training and gold cases."),
    "quality": ("app.quality.commands:quality", "Follow readers, exclude one, prioritise."),
    "adjudication": ("app.adjudication.commands:adjudication", "Follow the backlog; refer a case."),
    "masks": ("app.questions.commands:masks", "Plan, follow and import sides and masks."),
    "stuck": ("app.workflow.commands:stuck", "List the cases that cannot be finished, and why."),
    "export": ("app.releases.commands:export", "Write a release's labels to a folder."),
    "release": ("app.releases.commands:release", "Freeze, list and compare releases."),
    "test-set": ("app.releases.commands:test_set", "Choose test cases, and follow their progress."),
    "erase": ("app.erasure.commands:erase", "Erase a withdrawn patient's images and labels."),
    "train": ("radquorum.model.commands:train", "Train a model on an exported release."),
    "predict": ("radquorum.model.commands:predict", "Run a trained model on images."),
    "model": ("app.analyses.commands:model", "Train or import a model, and judge it."),
    "study": ("app.reader_studies.commands:study", "Set up and analyse reader studies."),
    "aggregate": ("consensus.commands:aggregate", "Turn a table of votes into scores."),
    "match": ("consensus.marks.commands:match", "Group readers' marks into lesions."),
    "fuse": ("consensus.masks.commands:fuse", "Fuse several readers' masks into one."),
    "evaluate": (
        "radquorum.evaluation.commands:evaluate",
        "Analyse readers, models and lesions.",
    ),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute = COMMANDS[cmd_name][0].split(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        from radquorum.errors import InputError

        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(error.with_hint()) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}.") from error


def _load_platform() -> object:
    # The collector would walk the libraries again and again, and copy them after a fork.
    gc.set_threshold(20_000)
    from app.factory import create_app

    app = create_app()
    gc.freeze()
    # A thread that has the writer's turn must not wait long for the others.
    sys.setswitchinterval(0.0002)
    return app


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="radquorum")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Label CT studies with a crowd of radiologists.

    Data lives in the folder that RADQUORUM_HOME names, by default your user data directory.
    """
    ctx.obj = ctx.obj or _load_platform
