"""Runs that span several processes."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmengine.config import Config
from mmengine.dist import barrier, init_dist, is_distributed, is_main_process


def join_processes(config: Config) -> None:
    """Before the Runner would, since the data is read first."""
    if config.launcher != "none" and not is_distributed():
        init_dist(config.launcher, **config.env_cfg.dist_cfg)


@contextmanager
def main_process_first() -> Iterator[None]:
    """For work that writes files which the other processes then only read."""
    if not is_main_process():
        barrier()
    yield
    if is_main_process():
        barrier()
