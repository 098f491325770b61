"""Files made to run code, to read other files, or to exhaust the memory."""

import io
import json
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import onnx
import pytest
import tifffile
import torch
from PIL import Image

from tests.generated import dicom, film, save, save_dicom, write
from weld_mm.errors import UserError
from weld_mm.inspection import Model, Rules
from weld_mm.model_record import RECORD_KEY
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.reading import read_radiographs
from weld_mm.zoo import find_weights


def starter_graph():
    return onnx.load(find_weights("starter", ".onnx"))


@pytest.mark.parametrize("verb", ["inspect", "export", "test", "train", "explain"])
def test_no_verb_runs_a_checkpoints_pickle(cli, tmp_path, films, verb):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(Checkpoint.read("starter").content | {"more": MakesAFolder()}, path := tmp_path / "a.pth")
    arguments = {
        "inspect": [films, "--model", path, "--out", tmp_path],
        "export": [path, "--out", tmp_path / "a.onnx"],
        "test": ["weld_detector", path],
        "train": ["weld_detector", "--resume", path, "--work-dir", tmp_path],
        "explain": ["weld_detector", path, films, "--out", tmp_path],
    }
    assert "plain data" in cli(verb, *arguments[verb], status=2).err and not (tmp_path / "ran").exists()


def test_an_exported_model_cannot_name_code(tmp_path):
    graph = starter_graph()
    graph.graph.node[3].op_type, graph.graph.node[3].domain = "PythonOp", "com.microsoft"
    graph.graph.node[3].attribute.append(onnx.helper.make_attribute("func_name", "os.mkdir"))
    graph.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(graph, tmp_path / "a.onnx")
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "a.onnx")


def test_an_exported_model_cannot_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(starter_graph(), "a.onnx", save_as_external_data=True, location="private.bin")
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "a.onnx")


@pytest.mark.parametrize(
    "edit", [{"tiling": {"input_size": 64, "overlap": 16}}, {"classes": ["pore"]}, {"preprocessing": {}}]
)
def test_an_exported_model_that_belies_its_record_is_refused(tmp_path, edit):
    graph = starter_graph()
    (entry,) = (entry for entry in graph.metadata_props if entry.key == RECORD_KEY)
    entry.value = json.dumps(json.loads(entry.value) | edit)
    onnx.save(graph, tmp_path / "a.onnx")
    with pytest.raises(UserError, match="damaged"):
        Model.load(tmp_path / "a.onnx")


def test_a_rule_is_never_an_expression(tmp_path):
    code = f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"
    with pytest.raises(UserError, match="max_length"):
        Rules.read(write(tmp_path / "a.toml", f"[[rule]]\nclasses = ['pore']\nmax_length = {json.dumps(code)}"))
    assert not (tmp_path / "ran").exists()


def huge_png(path):
    content = bytearray(save(path).read_bytes())
    content[16:24] = struct.pack(">II", 30_000, 30_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)


def tiff_with(**tags):
    def make(path):
        tifffile.imwrite(path, film(), compression="zlib")
        with tifffile.TiffFile(path, mode="r+") as file:
            for name, value in tags.items():
                file.pages[0].tags[name].overwrite(value)

    return make


PAST_A_LIMIT = {
    "pixels.png": (huge_png, "400 megapixels"),
    "pixels.tif": (tiff_with(ImageWidth=60_000, ImageLength=60_000), "400 megapixels"),
    "channels.tif": (tiff_with(ImageWidth=9000, ImageLength=9000, SamplesPerPixel=60_000), "channels"),
    "pixels.dcm": (lambda path: save_dicom(path, dicom(film(), bits=8, Rows=65_535, Columns=65_535)), "400 megapixels"),
    "frames.dcm": (lambda path: save_dicom(path, dicom(film(), bits=8, NumberOfFrames=2_000_000_000)), "10,000 frames"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_inputs_past_a_limit_are_refused_under_a_memory_cap(tmp_path):
    for name, (make, _) in PAST_A_LIMIT.items():
        make(tmp_path / name)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    save(tmp_path / "a.png")
    write(tmp_path / "a.xml", f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{laughs}]><annotation>&e10;</annotation>')
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))"
    program = f"{cap}; from weld_mm.cli import main; main(['data', 'check', '.', '--json'])"
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    said = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True, timeout=60
    )
    for name, (_, cause) in (PAST_A_LIMIT | {"a.xml": (None, "not valid XML")}).items():
        assert any(name in line and cause in line for line in said.splitlines()), name


def test_a_checkpoint_cannot_ask_for_a_network_larger_than_its_weights(tmp_path):
    content = Checkpoint.read("starter").content
    content["meta"][RECORD_KEY]["model"]["backbone"]["depths"] = [10**7] * 4
    torch.save(content, tmp_path / "a.pth")
    with pytest.raises(UserError, match="larger"):
        Checkpoint.read(tmp_path / "a.pth").build()


def cut_chain(path, stack):
    with tifffile.TiffWriter(path) as writer:
        for frame in stack:
            writer.write(frame, contiguous=False, metadata=None)
    path.write_bytes(path.read_bytes()[: tifffile.TiffFile(io.BytesIO(path.read_bytes())).pages[2].offset])


def animation(path, stack):
    first, *others = map(Image.fromarray, stack)
    first.save(path, "png", save_all=True, append_images=others)


@pytest.mark.parametrize(
    "make",
    [
        cut_chain,
        animation,
        lambda path, stack: tifffile.imwrite(path, stack, imagej=True, truncate=True),
        lambda path, stack: tifffile.imwrite(path, stack, truncate=True, photometric="minisblack"),
        lambda path, stack: tifffile.imwrite(path, stack, volumetric=True, tile=(16, 16), photometric="minisblack"),
    ],
)
def test_no_frame_is_passed_over_in_silence(tmp_path, make):
    make(tmp_path / "a.tif", np.stack([film(seed) for seed in range(5)]))
    with pytest.raises(UserError, match="cannot be read"):
        list(read_radiographs(tmp_path / "a.tif"))
