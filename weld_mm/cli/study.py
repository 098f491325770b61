"""weld-mm study"""

import argparse
from functools import partial
from pathlib import Path

from weld_mm.cli import arguments

_SETTINGS = ("epochs", "seeds", "protocol", "folds", "run_folds", "search", "road")


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "study", "train, test and compare several models; run it again to resume", run)
    parser.add_argument("config", metavar="STUDY_CONFIG", help=arguments.CONFIG_HELP)
    parser.add_argument("--work-dir", type=Path, metavar="DIR", help="default: work_dirs/STUDY_CONFIG")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="run these configs; * matches anything")
    parser.add_argument("--add", nargs="+", default=[], metavar="CONFIG", help="compare your own configs too")
    parser.add_argument("--epochs", type=arguments.whole_number(1), metavar="N", help="for every model")
    parser.add_argument("--seeds", nargs="+", type=arguments.whole_number(0), metavar="SEED", help="default: 0")
    parser.add_argument("--protocol", choices=["default", "paper"], help="default: equal budgets; whole films held out")
    parser.add_argument("--amp", action="store_true", help="mixed precision on CUDA")
    parser.add_argument("--dry-run", action="store_true", help="only say how long each run should take")
    group = parser.add_argument_group("classifiers")
    group.add_argument("--folds", type=arguments.whole_number(2), metavar="N", help="default: 10")
    group.add_argument("--run-folds", type=arguments.whole_number(1), metavar="N", help="run only the first N folds")
    group.add_argument("--search", action="store_true", help="search the classical models' settings")
    group.add_argument("--road", action="store_true", help="score Grad-CAM++ by ROAD too")
    group.add_argument("--transfer", action="append", default=[], metavar="DIR", help="other tiles; repeatable")
    arguments.add_config_overrides(parser)
    arguments.add_data_options(parser, with_folders=True)


def run(args: argparse.Namespace) -> int:
    from weld_mm.study.grid import run_study
    from weld_mm.study.plan import StudyOptions

    options = StudyOptions(
        data=arguments.given_data_options(args),
        settings={name: value for name in _SETTINGS if (value := vars(args)[name])},
        overrides=arguments.config_overrides(args),
        work_dir=args.work_dir,
        only=args.only,
        added=args.add,
        transfer=args.transfer,
        amp=args.amp,
        dry_run=args.dry_run,
    )
    return int(bool(run_study(args.config, options, partial(print, flush=True))))
