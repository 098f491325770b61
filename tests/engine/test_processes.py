import json
import os
import socket
import subprocess
import sys

import pytest

from weld_mm.networks.checkpoints import Checkpoint

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="gloo on the loopback interface")
ENVIRONMENT = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def test_two_processes_train_and_score_as_one_does(cli, tiny_config, films, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    train = ["-m", "weld_mm", "train", tiny_config, "--data", films, "--work-dir", tmp_path, "--epochs", "40"]
    options = ["--launcher", "pytorch", "--cfg-options", "train_dataloader.batch_size=4"]
    subprocess.run(
        [*torchrun, "--master-port", free_port(), *train, *options], env=ENVIRONMENT, check=True, timeout=400
    )

    # Three test images on two processes, started as srun would start them.
    test = ["test", tiny_config, tmp_path / "last.pth", "--work-dir"]
    slurm = ENVIRONMENT | {"SLURM_NTASKS": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    command = [sys.executable, "-m", "weld_mm", *test, tmp_path / "two", "--launcher", "slurm"]
    tasks = [subprocess.Popen(command, env=slurm | {"SLURM_PROCID": rank, "SLURM_LOCALID": rank}) for rank in "01"]
    assert [task.wait(timeout=200) for task in tasks] == [0, 0]

    two = json.loads((tmp_path / "two" / "scores.json").read_text("utf-8"))
    one = json.loads(cli(*test, tmp_path / "one", "--json").out)
    assert two["images"] == 3 and two["mAP50"] == pytest.approx(one["mAP50"]) and one["mAP50"] > 0.5
    validation = json.loads(cli(*test, tmp_path / "one", "--json", "--split", "val").out)
    assert validation["at_threshold"]["found"] == Checkpoint.read(tmp_path / "last.pth").record.threshold.total.found
