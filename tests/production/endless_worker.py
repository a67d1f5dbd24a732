"""`radquorum`, in which packing a download never ends."""

import threading

from app.cli import main
from app.core import jobs
from app.factory import create_app

if __name__ == "__main__":
    app = create_app()
    jobs.handler("pack-release")(lambda _run: threading.Event().wait())
    main(obj=lambda: app)
