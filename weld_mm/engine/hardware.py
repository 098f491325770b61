"""Threads, worker processes and memory, set for the machine."""

import ctypes
import os
import platform

import cv2
import torch
from joblib import cpu_count

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_MOST_WORKERS = 8


def _own_cores() -> int:
    """Within a container's quota, and shared among the processes that torchrun started here."""
    return max(1, cpu_count(only_physical_cores=True) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def tune_process() -> None:
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(_own_cores())
    # OpenCV's threads would spin against torch's, on work too small to share.
    cv2.setNumThreads(1)
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is mapped afresh and unmapped, and faulting it in costs as much as using it.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def loader_workers() -> int:
    """On a CPU a tile takes a twentieth of the time of its training step, and the cores are better spent on that."""
    return min(_own_cores(), _MOST_WORKERS) if torch.cuda.is_available() else _own_cores() // 8
