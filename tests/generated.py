"""Inputs that the tests make for themselves."""

import json

import cv2
import numpy as np
from PIL import Image
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from weld_mm.data.loading import load_dataset
from weld_mm.data.options import DataOptions
from weld_mm.radiograph.reading import read_radiographs


def film(seed=0, width=120, height=80, bits=8):
    """A bright bead on a dark plate, with a grain of its own."""
    rng = np.random.default_rng(seed)
    bead = np.exp(-(((np.arange(height) - height / 2) / (height / 8)) ** 2))[:, None]
    grain = cv2.GaussianBlur(rng.standard_normal((height, width)), (0, 0), 0.8) * 0.08
    return ((0.25 + 0.5 * bead + grain).clip(0, 1) * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)


def save(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if pixels is None:
        pixels = film(list(path.as_posix().encode()[-40:]))
    Image.fromarray(pixels).save(path, **options)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)).encode())
    return path


def read(path, facts=None):
    (radiograph,) = read_radiographs(path, facts)
    return radiograph


def load(*folders, **options):
    return load_dataset(DataOptions(dirs=[str(folder) for folder in folders], **options))


def labels_of(dataset):
    """{image stem: [(class, rounded box)]}"""
    return {
        sample.source.stem: sorted((defect.name, tuple(round(v, 2) for v in defect.box)) for defect in sample.defects)
        for sample in dataset.samples
    }


def coco(images, categories=("pore", "crack"), **annotation_keys):
    """`images` maps a file name to its [(class, [x, y, width, height])]."""
    return {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(images)],
        "categories": [{"id": number + 1, "name": name} for number, name in enumerate(categories)],
        "annotations": [
            {"image_id": number, "category_id": categories.index(name) + 1, "bbox": bbox, **annotation_keys}
            for number, defects in enumerate(images.values())
            for name, bbox in defects
        ],
    }


def dicom(pixels, photometric="MONOCHROME2", bits=12, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.set_pixel_data(pixels, photometric, bits)
    for tag, value in tags.items():
        setattr(dataset, tag, value)
    return dataset


def save_dicom(path, dataset):
    dataset.save_as(path, enforce_file_format=True)
    return path


def spotted_tile(seed, name, side=48):
    """Its pixels, and its defect's box. Every tile has a white mark, which stands out more than a defect."""
    rng, pixels = np.random.default_rng(seed), film(seed, side, side) // 2 + 30
    left, top = rng.integers(side - 6, size=2)
    pixels[top : top + 6, left : left + 6] = 255
    width, height = {"crack": (side // 2, 3), "porosity": (8, 8), "sound": (0, 0)}[name]
    x, y = rng.integers(2, side - width - 2), rng.integers(2, side - height - 2)
    pixels[y : y + height, x : x + width] //= 5
    return pixels, (x, y, x + width, y + height)


def write_tiles(folder, film_names, per_class=3, seed=0):
    """Class folders, with tiles of every class from every film."""
    for number, name in enumerate(film_names):
        for label, kind in enumerate(("crack", "porosity", "sound")):
            for place in range(per_class):
                pixels, _ = spotted_tile([seed, number, label, place], kind)
                save(folder / kind / f"{name}_x{label}_y{place}.png", pixels)
    return folder


def write_spotted_films(folder, counts, classes=("pore", "crack"), size=(192, 64)):
    for side, (split, count) in enumerate(counts.items()):
        images = {}
        for number in range(count):
            rng = np.random.default_rng([side, number])
            pixels, defects = film([side, number], *size, bits=12), []
            for slot in range(size[0] // 64):
                kind = (slot + number) % len(classes)
                width, height = (rng.integers(26, 36), 10) if kind else [rng.integers(13, 19)] * 2
                x, y = 64 * slot + rng.integers(4, 24), rng.integers(8, size[1] - 26)
                pixels[y : y + height, x : x + width] //= 3
                defects.append((classes[kind], [int(value) for value in (x, y, width, height)]))
            images[save(folder / split / f"{split}{number}.png", pixels).name] = defects
        write(folder / split / "labels.json", coco(images, classes))
    return folder


def write_coco_2017(folder):
    """Two images in each split of COCO's own layout."""
    files = {"train2017": "instances_train2017", "val2017": "instances_val2017", "test2017": "image_info_test-dev2017"}
    for images, labels in files.items():
        boxes = [("person", [10, 10, 60, 50])] * (images != "test2017")
        content = coco({f"{n}.jpg": boxes for n in range(2)}, ("person",), area=3000, iscrowd=0)
        for number, image in enumerate(content["images"]):
            image |= {"width": 120, "height": 80}
            save(folder / images / image["file_name"], film(number))
        for number, annotation in enumerate(content["annotations"], 1):
            annotation["id"] = number
        write(folder / "annotations" / f"{labels}.json", content | {"info": {}})
