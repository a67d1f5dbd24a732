"""Peers live in environments of their own, so that their dependencies never meet ours."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / ".peers"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds `requirements`, made on first use.

    The peer's own commands are beside it: `peer_python(...).with_name("dcm2niix")`.
    """
    folder = FOLDER / name
    python = folder / "bin" / "python"
    installed = folder / "requirements.txt"
    wanted = "\n".join(requirements)
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {', '.join(requirements)} in {folder}", file=sys.stderr)
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *requirements], check=True)
        installed.write_text(wanted)
    return python
