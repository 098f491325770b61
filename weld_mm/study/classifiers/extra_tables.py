"""The tables of cost, searched settings, ROAD and transfer."""

from collections.abc import Sequence
from statistics import mean
from typing import Any

from weld_mm.data.transfer import Target
from weld_mm.explain.road_tables import ROAD_METHOD, read_road_summary
from weld_mm.scoring.tile_scores import TileScores
from weld_mm.study.classifiers.measures import MEASURE_COLUMNS, means_and_deviations
from weld_mm.study.classifiers.run import ROAD_FOLDER, TRANSFER_PREFIX
from weld_mm.study.plan import Study
from weld_mm.study.runs import Run
from weld_mm.study.tables import Table

_MEGABYTE = 2**20


def cost_table(runs_by_model: Sequence[Sequence[Run]]) -> Table | None:
    rows: list[dict[str, Any]] = []
    devices = set()
    for runs in runs_by_model:
        results = [run.result for run in runs]
        if "latency_seconds" not in (first := results[0]):
            continue
        devices.add(first["device"])
        rows.append(
            {
                "Model": runs[0].entry.title,
                "Input (px)": first["input_size"],
                "Parameters (M)": first["params"] / 1e6,
                "Multiply-adds (G)": first["macs"] / 1e9,
                "FLOPs (G)": first["flops"] / 1e9,
                "Size (MB)": first["weight_bytes"] / _MEGABYTE,
                "Latency (ms)": 1000 * first["latency_seconds"],
                "Throughput (tiles/s)": 1 / first["latency_seconds"],
                "Inference memory (MB)": first["inference_bytes"] / _MEGABYTE,
                "Training memory (MB)": first["training_bytes"] / _MEGABYTE,
                "Training (tiles/s)": mean(each["tiles"] / mean(each["epoch_seconds"]) for each in results),
                "Last epoch (tiles/s)": mean(each["tiles"] / each["epoch_seconds"][-1] for each in results),
                "Epoch (s)": mean(mean(each["epoch_seconds"]) for each in results),
                "Training a fold (s)": mean(sum(each["epoch_seconds"]) for each in results),
            }
        )
    if not rows:
        return None
    columns = {key: ".3f" if key.endswith(("(M)", "(G)")) else ".1f" for key in rows[0]}
    notes = [
        f"On {' and '.join(sorted(devices))}. Latency and throughput are for one tile at a time.",
        "Memory is the peak of all tensors, weights included: for one tile, and for a batch in training.",
        "Multiply-adds count convolutions and matrix products on one tile, and FLOPs are twice that.",
    ]
    return Table("Cost", columns | {"Model": "", "Input (px)": "d"}, rows, notes)


def settings_table(runs_by_model: Sequence[Sequence[Run]]) -> Table | None:
    rows = [
        {"Model": run.entry.title, "Run": run.label, "Settings": ", ".join(f"{k}={v}" for k, v in settings.items())}
        for runs in runs_by_model
        for run in runs
        if (settings := run.result.get("settings"))
    ]
    note = "Chosen by macro-F1, in five folds inside each fold's training tiles."
    return Table("The classical models' settings", dict.fromkeys(rows[0], ""), rows, [note]) if rows else None


def road_table(followers: Sequence[Run], warnings: list[str]) -> Table | None:
    rows = []
    for run in followers:
        if run.folder.name == ROAD_FOLDER:
            folders = {"test set": run.folder}
        else:
            name = run.folder.name.removeprefix(TRANSFER_PREFIX)
            folders = {f"{name}, {shots}-shot": run.folder / f"shots_{shots}" for shots in run.result["shots"]}
        for tiles, folder in folders.items():
            for row in read_road_summary(folder):
                rows.append({"Model": run.entry.title, "Tiles": tiles, "Class": row["class"], "n": row["n"]})
                rows[-1] |= {"ROAD": row["mean"], "SD": row["sd"], "Random map": row["random_mean"]}
                rows[-1]["Empty maps"] = row["empty_maps"]
    columns = {"Model": "", "Tiles": "", "Class": "", "n": "d", "ROAD": ".3f", "SD": ".3f", "Random map": ".3f"}
    notes = [*warnings, f"The first fold's model, by labelled class. {ROAD_METHOD}"]
    return Table("ROAD of Grad-CAM++", columns | {"Empty maps": "d"}, rows, notes) if rows else None


def transfer_table(study: Study, name: str, target: Target, followers: Sequence[Run], warnings: list[str]) -> Table:
    rows = []
    for entry in study.models:
        runs = [run for run in followers if run.entry == entry and run.folder.name == TRANSFER_PREFIX + name]
        for shots in study.transfer.shots if runs else ():
            figures = [TileScores.read(run.folder / f"shots_{shots}").figures() for run in runs]
            rows.append(
                {"Model": entry.title, "Shots a class": shots, "Folds": len(runs)}
                | {"Tiles tuned on": mean(run.result["shots"][str(shots)] for run in runs)}
                | {"Tiles scored": mean(each["images"] for each in figures), **means_and_deviations(figures)}
                | {"Remark": target.leak_remark}
            )
    columns = {"Model": "", "Shots a class": "d", "Folds": "d", "Tiles tuned on": ".0f", "Tiles scored": ".0f"}
    method = (
        f"Fine-tuning is {study.transfer.epochs} epochs of every layer, at {study.transfer.rate_factor:g} times the "
        "model's learning rate. Each fold draws its own shots; a class with few films may get fewer than are asked for."
    )
    notes = [*warnings, *target.notes, method]
    return Table(f"Transfer to {name}", columns | MEASURE_COLUMNS | {"Remark": ""}, rows, notes)
