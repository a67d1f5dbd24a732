"""`radquorum`, with little memory and CPU time. Threads are few, as their stacks count too."""

import os
import resource

MEMORY_BYTES, CPU_SECONDS = 400 * 2**20, 30

if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    from app.cli import main

    main()
