"""Runs that span several processes."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from mmengine.config import Config
from mmengine.dist import barrier, init_dist, is_distributed, is_main_process

from weld_mm.errors import UserError

_SLURM_NAMES = {"RANK": "SLURM_PROCID", "WORLD_SIZE": "SLURM_NTASKS", "LOCAL_RANK": "SLURM_LOCALID"}


def join_processes(config: Config) -> None:
    """Before the Runner would, since the data is read first."""
    if config.launcher == "none" and int(os.environ.get("WORLD_SIZE", 1)) > 1:
        # Started by torchrun. Left apart, its processes would write over each other's files.
        config.launcher = "pytorch"
    if config.launcher == "none" or is_distributed():
        return
    starter, variable = ("srun", "SLURM_PROCID") if config.launcher == "slurm" else ("torchrun", "RANK")
    if variable not in os.environ:
        raise UserError(f"--launcher {config.launcher} needs the command to be started by {starter}.")
    if torch.cuda.is_available():
        init_dist(config.launcher, **config.env_cfg.dist_cfg)
        return
    # mmengine's own set-up selects a CUDA device, whatever the back end.
    if config.launcher == "slurm":
        os.environ.update({name: os.environ[source] for name, source in _SLURM_NAMES.items()})
        os.environ.setdefault("MASTER_PORT", "29500")
        if "MASTER_ADDR" not in os.environ:
            command = ["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]]
            os.environ["MASTER_ADDR"] = subprocess.check_output(command, encoding="utf-8").split()[0]
    torch.distributed.init_process_group("gloo")


@contextmanager
def main_process_first() -> Iterator[None]:
    """For work that writes files which the other processes then only read."""
    if not is_main_process():
        barrier()
    yield
    if is_main_process():
        barrier()
