"""`python -m migrations "What changes"` drafts the migration that catches up with the models."""

import sys
import tempfile

from alembic import command
from alembic.script import ScriptDirectory

from app.core.schema import alembic_config
from app.factory import create_app
from config import Config

with tempfile.TemporaryDirectory() as home:
    app = create_app(Config.from_environment({"RADQUORUM_HOME": home}))
    with app.app_context():
        config = alembic_config()
        number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
        command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
