"""weld-mm data …"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from weld_mm.cli import arguments
from weld_mm.data.options import DataOptions
from weld_mm.errors import UserError
from weld_mm.model_record import Tiling, parse

if TYPE_CHECKING:
    from weld_mm.data.records import Dataset

_LISTED = 20
_TILE_SIZE = 224
_PAPER_TILES_PER_CLASS = 30


def add_to(verbs: arguments.Verbs) -> None:
    summary = "check, split, convert, cut up or simulate data"
    actions = verbs.add_parser("data", help=summary).add_subparsers(title="actions", metavar="ACTION", required=True)

    check = arguments.add_verb(actions, "check", "count what a folder holds, and find its faults and leaks", run_check)
    check.add_argument("dirs", nargs="+", metavar="DIR")
    check.add_argument("--out", type=Path, metavar="DIR", help="write the report and a gallery of the labels here")
    check.add_argument("--input-size", type=int, default=Tiling().input_size, metavar="PX", help="the model's")
    check.add_argument("--strict", action="store_true", help="exit with status 1 on a faulty file or a leak")

    split = arguments.add_verb(actions, "split", "write a split that keeps copies, films and welds together", run_split)
    split.add_argument("dirs", nargs="+", metavar="DIR")
    split.add_argument("--out", type=Path, metavar="FILE", help="default: weld_mm_split.json in DIR")
    split.add_argument("--val", type=float, metavar="SHARE", help="default: 0.15")
    split.add_argument("--test", type=float, metavar="SHARE", help="default: 0.15")
    split.add_argument("--seed", type=arguments.whole_number(0), help="default: 0")

    convert = arguments.add_verb(actions, "convert", "copy a data set into a new COCO or YOLO folder", run_convert)
    tiles = arguments.add_verb(actions, "tiles", "cut films into labelled tiles for a classifier", run_tiles)
    for parser in (convert, tiles):
        parser.add_argument("dirs", nargs=1, metavar="SRC")
        parser.add_argument("destination", type=Path, metavar="DST")
    convert.add_argument("--to", choices=["coco", "yolo"], default="coco")
    tiles.add_argument("--size", type=arguments.whole_number(16), metavar="PX", help="default: 224; 248 for W0003")
    tiles.add_argument("--per-class", type=arguments.whole_number(1), metavar="N", help="default: all; 30 for W0003")
    tiles.add_argument("--classes", nargs="+", metavar="CLASS", help="default: all; WeldVGG's for W0003")
    tiles.add_argument("--seed", type=arguments.whole_number(0), default=0)

    for parser in (check, split, convert, tiles):
        arguments.add_data_options(parser)
    for parser in (check, split):
        parser.add_argument("--json", action="store_true")

    simulate = arguments.add_verb(actions, "simulate", "write the built-in simulated set as COCO", run_simulate)
    simulate.add_argument("destination", type=Path, metavar="DST")
    simulate.add_argument(
        "--count", type=arguments.whole_number(5), metavar="N", help="default: 150, or 5 for each of your own"
    )
    kinds = simulate.add_mutually_exclusive_group()
    kinds.add_argument("--plain", action="store_true", help="the demo's easy films, with the LF-YOLO paper's classes")
    kinds.add_argument("--tiles", action="store_true", help="tiles of those, of one class each, for a classifier")
    kinds.add_argument("--into", nargs="+", type=Path, metavar="PATH", help="put the defects into your own sound films")
    arguments.add_film_options(simulate.add_argument_group("your own films"))
    simulate.add_argument("--seed", type=arguments.whole_number(0), default=0)


def _load(args: argparse.Namespace) -> tuple["Dataset", DataOptions]:
    from weld_mm.data.loading import load_dataset

    options = parse(arguments.given_data_options(args), DataOptions, "A data option")
    return load_dataset(options), options


def _load_with_splits(args: argparse.Namespace) -> "Dataset":
    from weld_mm.data.kinship import examine
    from weld_mm.data.splitting import apply_stated_splits

    dataset, options = _load(args)
    dataset.require_usable()
    apply_stated_splits(dataset, examine(dataset), options)
    return dataset


def run_check(args: argparse.Namespace) -> int:
    from weld_mm.data.check import check_report, describe_report
    from weld_mm.data.gallery import write_gallery
    from weld_mm.data.kinship import examine
    from weld_mm.data.splitting import apply_stated_splits
    from weld_mm.files import make_results_folder, write_json

    tiling = parse({"input_size": args.input_size, "overlap": 16}, Tiling, "--input-size")
    dataset, options = _load(args)
    kinship = examine(dataset, include_unlabelled=True)
    if not (dataset.samples or dataset.unlabelled or any(dataset.findings.values())):
        raise UserError(f"{dataset.name} is empty.")
    apply_stated_splits(dataset, kinship, options)
    report = check_report(dataset, kinship, tiling)
    lines = describe_report(report, dataset, _LISTED)
    if args.out:
        make_results_folder(args.out)
        write_json(args.out / "check.json", report)
        lines.append(f"The full report and {len(write_gallery(dataset, args.out))} gallery pages are in {args.out}.")
    if args.json:
        arguments.print_json(report)
    else:
        print(*lines, sep="\n")
    return int(args.strict and any(report[key] for key in ("unreadable", "bad_labels", "leaks")))


def run_split(args: argparse.Namespace) -> None:
    from weld_mm.data.check import describe_splits, split_counts
    from weld_mm.data.kinship import examine
    from weld_mm.data.split_files import SPLIT_FILE_NAME, SplitFile
    from weld_mm.data.splitting import extend_split_file, set_splits

    dataset, options = _load(args)
    dataset.require_usable()
    if len(dataset.roots) > 1 and not (args.out or options.split_file):
        raise UserError("A split of several folders needs --out FILE; then give that file as --split-file.")
    kinship = examine(dataset)
    dataset.findings.refuse_faults()
    path = args.out or Path(options.split_file or dataset.roots[0] / SPLIT_FILE_NAME)
    was_there = path.exists()
    earlier = (SplitFile.read(path) if was_there else SplitFile.empty()).with_settings(args.seed, args.val, args.test)
    splits, split_file = extend_split_file(dataset, kinship, earlier)
    split_file.write(path)
    set_splits(dataset, splits)
    counts = split_counts(dataset, kinship)
    if args.json:
        arguments.print_json({"file": str(path), "splits": counts})
        return
    kept = " Images that it already held keep their side; delete it to start afresh." if was_there else ""
    print(*dataset.findings.describe(), f"Wrote {path}.{kept}", *describe_splits(counts), sep="\n")
    for name, share in split_file.fractions.items():
        absent = [kind for kind in dataset.classes if kind not in counts.get(name, {}).get("classes", ())]
        if share and absent:
            print(f"Too few independent films: {name} has no {', '.join(absent)}.")


def run_convert(args: argparse.Namespace) -> None:
    from weld_mm.data.conversion import convert

    dataset = _load_with_splits(args)
    convert(dataset, args.destination, args.to)
    defects = sum(len(sample.defects) for sample in dataset.samples)
    done = f"Wrote {len(dataset.samples)} images with {defects} labels to {args.destination}, as {args.to.upper()}."
    print(*dataset.findings.describe(_LISTED), done, sep="\n")


def run_tiles(args: argparse.Namespace) -> None:
    from weld_mm.data.cutting import cut_tiles
    from weld_mm.data.formats import w0003

    dataset = _load_with_splits(args)
    is_w0003 = dataset.formats == ["w0003"]
    size = args.size or (w0003.CELL_PIXELS if is_w0003 else _TILE_SIZE)
    classes = args.classes or (w0003.PAPER_CLASSES if is_w0003 else ())
    per_class = args.per_class or (_PAPER_TILES_PER_CLASS if is_w0003 else None)
    report = cut_tiles(dataset, args.destination, size, classes, per_class, args.seed)
    print(
        *dataset.findings.describe(),
        *(f"Not cut: {film}" for film in report.skipped_films),
        *(f"Dropped {count} tiles: {why}" for why, count in report.dropped.items()),
        f"Wrote {report.written.total()} tiles of {size} px to {args.destination}:",
        *(f"  {name}: {count} from {len(report.films[name])} films" for name, count in sorted(report.written.items())),
        sep="\n",
    )


def run_simulate(args: argparse.Namespace) -> None:
    from weld_mm.data.implanted_set import write_implanted_set
    from weld_mm.data.simulated_set import SetKind, write_simulated_set

    if args.into:
        options = parse(arguments.given_data_options(args), DataOptions, "A data option")
        count = write_implanted_set(args.destination, args.into, options, args.count, args.seed)
        print(f"Wrote {count} copies of your films, with SIMULATED defects, to {args.destination}, as COCO.")
        return
    count = args.count or DataOptions().simulated_films
    kind: SetKind = "tiles" if args.tiles else "plain" if args.plain else "realistic"
    write_simulated_set(args.destination, count, kind, args.seed)
    print(f"Wrote {'the tiles of ' * args.tiles}{count} SIMULATED films to {args.destination}, as COCO.")
