"""weld-mm train"""

import argparse
from pathlib import Path

from weld_mm.cli import arguments


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "train", "train a model", run)
    parser.add_argument("config", help=arguments.CONFIG_HELP)
    parser.add_argument("--work-dir", type=Path, metavar="DIR", help="default: work_dirs/CONFIG")
    parser.add_argument("--epochs", type=arguments.whole_number(1), metavar="N", help="rescales the whole schedule")
    parser.add_argument(
        "--init", type=Path, metavar="CHECKPOINT", help="fine-tune it, or `starter`; classes are kept by name"
    )
    parser.add_argument(
        "--resume", nargs="?", const=True, default=False, type=Path, metavar="CHECKPOINT", help="continue a run"
    )
    parser.add_argument("--amp", action="store_true", help="mixed precision on CUDA")
    arguments.add_run_options(parser)
    arguments.add_data_options(parser, with_folders=True)


def run(args: argparse.Namespace) -> None:
    from weld_mm.engine.config import load_config

    config = load_config(args.config, arguments.config_overrides(args))

    from weld_mm.engine.training import TrainingOptions, train

    data = arguments.given_data_options(args)
    train(config, TrainingOptions(data, args.work_dir, args.epochs, args.init, args.resume, args.amp))
