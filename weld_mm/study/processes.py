"""Carries out runs in a process apart, so that one model's crash or memory cannot harm the others."""

import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from weld_mm.errors import UserError

LOG = "run.log"


def _exit_with_the_study() -> None:
    def wait() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _logged(work: Callable[[], None], folder: Path) -> str | None:
    # Left open, since mmengine's loggers keep the stream that they were made with.
    sys.stdout = sys.stderr = (folder / LOG).open("a", encoding="utf-8", buffering=1)
    try:
        work()
    except Exception as error:
        traceback.print_exc()
        return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return None


class Worker:
    """Serves one model's runs, since starting a process and importing the stack takes longer than a small run."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._others: set[multiprocessing.process.BaseProcess] = set()

    def run(self, work: Callable[[], None], folder: Path) -> str | None:
        """With its output in the folder's log. Returns why it failed, if it did."""
        if self._pool is None:
            self._others = set(multiprocessing.active_children())
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _exit_with_the_study)
        try:
            return self._pool.submit(_logged, work, folder).result()
        except BrokenProcessPool:
            self.stop()
            return "its process was ended, as when memory runs out"
        except KeyboardInterrupt:
            for process in set(multiprocessing.active_children()) - self._others:
                process.kill()
            raise

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None
