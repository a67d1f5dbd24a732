"""`radquorum demo`"""

import os
import secrets
import shutil
import tempfile

import click

from app import server
from app.accounts import passwords
from app.demo import steps
from app.factory import create_app
from config import DEFAULT_PORT, Config


@click.command()
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
def demo(port: int) -> None:
    """Run a populated sample in a folder of its own, which is deleted when it stops."""
    listener, starter = server.listen("127.0.0.1", port), os.getpid()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    home = tempfile.mkdtemp(prefix="radquorum-demo-")
    try:
        click.echo("Generating phantoms and simulated reads…", err=True)
        app = create_app(Config.from_environment({"RADQUORUM_HOME": home, "RADQUORUM_URL": url}))
        lines = [f"The demo is at {url}. Everything in it is synthetic.", ""]
        lines.append(f"  {'Name':<14}Password")
        with app.app_context():
            sample = steps.populate()
            for member in (*sample.logins.values(), *sample.more_logins):
                assert member.user is not None
                passwords.set_password(member.user, password := secrets.token_hex(6))
                lines.append(f"  {member.name:<14}{password}")
        lines += ["", f"To try commands on it: export RADQUORUM_HOME={home}", "Ctrl+C stops it."]
        server.run(app, listener, processes=2, announce=lambda: click.echo("\n".join(lines)))
    finally:
        if os.getpid() == starter:  # The web processes, forked from this one, pass here too.
            shutil.rmtree(home, ignore_errors=True)
