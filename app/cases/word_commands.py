import click

from app.cases import rescrubbing, words
from app.core import db, jobs
from app.core.terminal import json_option, on_platform, print_json, print_records, progress_bar
from app.projects import projects
from radquorum.options import options_of


@click.command("words")
@click.argument("name", metavar="PROJECT")
@options_of(words.WordsChange, "changes", flags={"clear_scripts": "--clear-script"})
@click.option("--limit", type=click.IntRange(0), default=100, help="How many rare words to list.")
@click.option("--withheld", is_flag=True, help="List the cases whose texts are withheld instead.")
@json_option
@on_platform
def words_(
    name: str, changes: words.WordsChange, limit: int, withheld: bool, as_json: bool
) -> None:
    """List the rare words that remain in reports, after striking or keeping any."""
    project = projects.find(name)
    if changes.model_fields_set:
        words.change(project, **dict(changes))
    if words.state(project)["scrubbing"]:
        with progress_bar() as watcher:
            jobs.run(jobs.submit_once(rescrubbing.JOB, project.id).id, watcher)
    if withheld:
        rows = db.session().execute(words.withheld(project))
        print_records([row._asdict() for row in rows], as_json, "No text is withheld.")
        return
    state = words.state(project)
    rare = words.with_excerpts(db.session().execute(words.rare(project).limit(limit)).all())
    if as_json:
        print_json({**state, "rare": rare})
        return
    listed = [{**record, "excerpt": "".join(record["excerpt"])} for record in rare]
    print_records(listed, False, "No rare words remain.")
    if state["kept"]:
        click.echo(f"Kept: {', '.join(state['kept'])}")
    for script, count in state["withheld_by_script"].items():
        click.echo(f"Cases with a text withheld in {script} script: {count:,}. See --withheld.")
