"""Points a config that uses MMDetection's own `CocoDataset` at a folder."""

from pathlib import Path
from typing import Any

from mmengine.config import Config

from weld_mm.data.options import DataOptions
from weld_mm.engine.config import plain
from weld_mm.errors import UserError

Options = dict[str, Any]


class StockData:
    """A folder in the config's own layout or, for a trial, with one annotation file and one folder of images."""

    def __init__(self, config: Config, options: DataOptions) -> None:
        if len(options.dirs) > 1 or options != DataOptions(dirs=options.dirs):
            raise UserError(
                f"{config.filename} reads its data with MMDetection, so it takes one --data and no data option."
            )
        self.config = config
        self.root = Path(options.dirs[0] if options.dirs else config.train_dataloader.dataset.get("data_root") or ".")
        self.is_given = bool(options.dirs)
        self.warnings: list[str] = []

    def has(self, split: str) -> bool:
        return self._own_file(split).is_file()

    def _dataset(self, split: str) -> Options:
        if f"{split}_dataloader" not in self.config:
            raise UserError(f"{self.config.filename} has no {split} split (--split).")
        dataset = plain(self.config[f"{split}_dataloader"].dataset)
        return dataset | ({"data_root": str(self.root)} if self.is_given else {})

    def _own_file(self, split: str) -> Path:
        dataset = self._dataset(split)
        return Path(dataset.get("data_root") or ".") / dataset.get("ann_file", "")

    def loader_and_evaluator(self, split: str) -> tuple[Options, Options]:
        dataset, file = self._dataset(split), self._own_file(split)
        if not file.is_file():
            files, folders = sorted(self.root.glob("*.json")), {path.parent for path in self.root.glob("*/*.jpg")}
            if len(files) != 1 or len(folders) != 1:
                raise UserError(f"{file} does not exist. Give the COCO folder with --data.")
            file = files[0]
            dataset |= {"ann_file": file.name, "data_prefix": {"img": f"{folders.pop().name}/"}}
            if split != "train":
                self.warnings.append(f"LEAK: {file} serves for training and for scoring, so the score is only a trial.")
        evaluator = plain(self.config["test_evaluator" if split == "test" else "val_evaluator"])
        return plain(self.config[f"{split}_dataloader"]) | {"dataset": dataset}, evaluator | {"ann_file": str(file)}
