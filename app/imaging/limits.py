"""The sizes past which images are refused. docs/import.md states them."""

GIB = 2**30

MAX_SIDE = 4096
MAX_SLICES = 10_000
MAX_VOXELS = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_DEFLATED_BYTES = GIB // 2
MAX_SIDECAR_BYTES = GIB // 64
MAX_ARCHIVE_BYTES = 1024 * GIB
MAX_ARCHIVE_FILES = 500_000
MAX_ARCHIVE_DIRECTORY_BYTES = GIB // 8
MAX_ARCHIVE_DEPTH = 3
# Scans deflate to about a half, and blank test images to a few hundredths. Only a larger archive is
# held to the ratio, because a small one can do no harm.
MAX_ARCHIVE_RATIO = 100
RATIO_APPLIES_FROM_BYTES = GIB // 4
