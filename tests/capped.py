"""`radquorum`, with little memory and CPU time. Threads are few, as their stacks count too."""

import os
import resource

#: A server takes 360 MB once it has read a table, and 8 MB more for each connection's thread.
MEMORY_BYTES, CPU_SECONDS = 480 * 2**20, 30

if __name__ == "__main__":
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    from app.cli import main

    main()
