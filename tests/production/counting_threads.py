"""`radquorum`, with a page and a job that tell how many threads BLAS would use."""

import json

from threadpoolctl import ThreadpoolController

from app.cli import main
from app.core import jobs
from app.factory import create_app

if __name__ == "__main__":
    app = create_app()
    blas = ThreadpoolController().select(user_api="blas")

    def count(*_):
        return {"threads": max(each["num_threads"] for each in blas.info())}

    jobs.handler("pack-release")(count)
    app.wsgi_app = lambda *request: app.response_class(json.dumps(count()))(*request)
    with blas.limit(limits=2):
        main(obj=lambda: app)
