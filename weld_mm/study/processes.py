"""Starts a run in a process of its own, so that its crash or its memory cannot harm the others."""

import multiprocessing
import os
import sys
import threading
from importlib import import_module
from pathlib import Path

LOG = "run.log"


def _child(module: str, folder: Path) -> None:
    def exit_with_the_study() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=exit_with_the_study, daemon=True).start()
    sys.stdout = sys.stderr = (folder / LOG).open("a", encoding="utf-8", buffering=1)
    import_module(module).main(folder)


def run_apart(module: str, folder: Path) -> str | None:
    """Calls `module.main(folder)`, with its output in the folder's log. Returns why it failed, if it did."""
    process = multiprocessing.get_context("spawn").Process(target=_child, args=(module, folder))
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    if process.exitcode == 0:
        return None
    if process.exitcode != 1 or not (folder / LOG).exists():
        return f"its process ended with status {process.exitcode}, as when memory runs out"
    return (folder / LOG).read_text(encoding="utf-8").strip().rpartition("\n")[2]
