"""`radquorum demo`"""

import os
import secrets
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import click

from app import server
from app.accounts import passwords
from app.demo import steps
from app.factory import create_app
from config import Config


def _populate(config: Config) -> dict[str, str]:
    """Gives each login's password."""
    logins = {}
    with create_app(config).app_context():
        sample = steps.populate()
        for member in (*sample.logins.values(), *sample.more_logins):
            assert member.user is not None
            logins[member.name] = secrets.token_hex(6)
            passwords.set_password(member.user, logins[member.name])
    return logins


@click.command()
@server.port_option
def demo(port: int) -> None:
    """Run a populated sample in a folder of its own, which is deleted when it stops."""
    listener, starter = server.listen("127.0.0.1", port), os.getpid()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    home = tempfile.mkdtemp(prefix="radquorum-demo-")
    try:
        click.echo("Generating phantoms and simulated reads…", err=True)
        config = Config.from_environment({"RADQUORUM_HOME": home, "RADQUORUM_URL": url})
        app = create_app(config)
        server.disconnect(app)
        # In another process: once polars has run, it hangs in any fork, as the web processes are.
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            logins = pool.submit(_populate, config).result()
        lines = [f"The demo is at {url}. Everything in it is synthetic.", ""]
        lines.append(f"  {'Name':<14}Password")
        lines += [f"  {name:<14}{password}" for name, password in logins.items()]
        lines += ["", f"To try commands on it: export RADQUORUM_HOME={home}", "Ctrl+C stops it."]
        server.run(app, listener, processes=2, announce=lambda: click.echo("\n".join(lines)))
    finally:
        if os.getpid() == starter:  # The web processes, forked from this one, pass here too.
            shutil.rmtree(home, ignore_errors=True)
