"""Runs an exported model in OpenVINO."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from weld_mm.errors import UserError
from weld_mm.model_record import RECORD_KEY, ModelRecord
from weld_mm.progress import usable_cores

EXPORT_VERSION, EXPORT_VERSION_KEY = 2, "weld_mm_export_version"
# The names of a graph's outputs, by which its kind is known.
BOXES, MAPS, PROBABILITIES = ("boxes", "scores"), ("logits", "class_logits"), ("probabilities",)
Result = TypeVar("Result")
_EXTERNAL_DATA = b"\x0a\x08location\x12"  # that key of a tensor, as protobuf writes it
_CONVERTER = "openvino.tools.ovc"


def _openvino() -> ModuleType:
    """Without its converter, which reports to its makers as soon as it is imported."""
    if "openvino" in sys.modules:
        return sys.modules["openvino"]
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
    try:
        return import_module("openvino")
    finally:
        del sys.modules[_CONVERTER]


class ExportedNetwork:
    """Takes one tile at a time on each core, which is quicker than sharing a tile among them."""

    def __init__(self, content: bytes, origin: Path, exact: bool = False) -> None:
        """`exact` is float32 on the CPU. Otherwise a GPU is used if OpenVINO has one, or the CPU's bfloat16."""
        core = _openvino().Core()
        try:
            # Given bytes, OpenVINO would fetch any external data that the graph names from the current folder.
            if _EXTERNAL_DATA in content:
                raise ValueError
            network = core.read_model(content)
            version, record = (
                json.loads(network.get_rt_info(["framework", key]).astype(str))
                for key in (EXPORT_VERSION_KEY, RECORD_KEY)
            )
        except (RuntimeError, ValueError):
            raise UserError(f"{origin} is damaged, or is not a model that `weld-mm export` wrote.") from None
        if version not in range(1, EXPORT_VERSION + 1):
            raise UserError(f"{origin} was written by a newer weld_mm (export version {version}). Upgrade weld_mm.")
        self.record = ModelRecord.from_plain(record, str(origin))
        self.gives_maps = any(MAPS[0] in output.names for output in network.outputs)
        if not _fits_record(network, self.record, self.gives_maps):
            raise UserError(f"{origin} is damaged: its network does not fit its own record.")
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._pool = ThreadPoolExecutor(usable_cores())
        # Meanwhile the first films are read.
        self._started = self._pool.submit(self._start, core, network, exact)

    def _start(self, core: Any, network: Any, exact: bool) -> None:
        compiled = _compile(core, network, exact)
        for _ in range(usable_cores()):
            self._requests.put(compiled.create_infer_request())
        # Alone, since OpenVINO's bindings deadlock if two threads make their first call at once.
        self._run(np.zeros(tuple(compiled.input().shape)[1:], compiled.input().element_type.to_dtype()))

    def _run(self, tile: np.ndarray) -> list[np.ndarray]:
        request = self._requests.get()
        try:
            return [output[0] for output in request.infer(tile[None], share_inputs=True).values()]
        finally:
            self._requests.put(request)

    def map(self, tiles: np.ndarray, finish: Callable[..., Result]) -> list[Result]:
        """`finish` takes the network's outputs for one tile."""
        self._started.result()
        return list(self._pool.map(lambda tile: finish(*self._run(tile)), tiles))


def _fits_record(network: Any, record: ModelRecord, gives_maps: bool) -> bool:
    if network.is_dynamic() or len(network.inputs) != 1:
        return False
    size, takes_bytes = record.tiling.tile_size, network.input().element_type.to_dtype() == np.uint8
    return (
        tuple(network.input().shape)[:3] == (1, size, size)
        and takes_bytes == (record.preprocessing.conditioning == "local_grain")
        and network.outputs[-1].shape[1 if gives_maps else -1] == len(record.classes)
    )


def _compile(core: Any, network: Any, exact: bool) -> Any:
    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    if not exact and any(device.startswith("GPU") for device in core.available_devices):
        return core.compile_model(network, "GPU", settings | {"PERFORMANCE_HINT": "THROUGHPUT"})
    # Only where OpenVINO would choose it; its choice of float16 on Arm has not been checked against float32.
    if not exact and core.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name() == "bf16":
        settings["INFERENCE_PRECISION_HINT"] = "bf16"
    threads = {"NUM_STREAMS": str(usable_cores()), "INFERENCE_NUM_THREADS": str(usable_cores())}
    return core.compile_model(network, "CPU", settings | threads | {"ENABLE_CPU_PINNING": "NO"})
