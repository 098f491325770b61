"""weld-mm demo"""

import argparse
from pathlib import Path

from weld_mm.cli import arguments
from weld_mm.cli.test import print_result


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "demo", "train and score a detector on simulated films, in a few minutes", run)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/demo"), metavar="DIR")
    parser.add_argument("--epochs", type=arguments.whole_number(1), metavar="N")


def run(args: argparse.Namespace) -> None:
    from weld_mm.engine.config import load_config
    from weld_mm.engine.testing import evaluate
    from weld_mm.engine.training import TrainingOptions, train

    config = load_config("lf_yolo_demo")
    checkpoint = train(config, TrainingOptions(work_dir=args.work_dir, epochs=args.epochs))
    if result := evaluate(config, checkpoint):
        print_result(result)
