"""The application on a real port."""

import logging
import threading

import pytest
from werkzeug.serving import make_server

logging.getLogger("werkzeug").setLevel(logging.WARNING)


@pytest.fixture
def site(app):
    """The application's address. Each job runs in a thread as soon as it is queued."""
    from app.core import jobs

    running = []

    def work(job_id):
        with app.app_context():
            jobs.run_logged(job_id)

    def enqueue(job_id, _lane):
        thread = threading.Thread(target=work, args=[job_id])
        thread.start()
        running.append(thread)

    app.extensions["enqueue"] = enqueue
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02]).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
    for thread in running:
        thread.join()
