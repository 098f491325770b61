"""Options that several verbs share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, get_args

from weld_mm.data.options import DataOptions, Format
from weld_mm.errors import UserError

if TYPE_CHECKING:
    Verbs = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Verbs = argparse._SubParsersAction

CONFIG_HELP = "a config file, or a name from `weld-mm models`"


def add_verb(
    verbs: Verbs, name: str, summary: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    parser = verbs.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=run)
    return parser


def whole_number(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least}, not {text!r}")
        return int(text)

    return convert


def share(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 1, not {text}")
    return float(text)


def _pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key or not value:
        raise argparse.ArgumentTypeError(f"{text!r} needs a name, then =, then a value")
    return key, value


def add_data_options(parser: argparse.ArgumentParser, with_folders: bool = False) -> None:
    group = parser.add_argument_group("data")
    if with_folders:
        group.add_argument("--data", dest="dirs", action="append", metavar="DIR", help="a labelled folder; repeatable")
    group.add_argument("--format", choices=get_args(Format), help="the label format, where a folder holds several")
    group.add_argument("--labels", action="append", metavar="PATTERN", help="read only these label files; repeatable")
    group.add_argument("--rename", action="append", type=_pair, metavar="OLD=NEW", help="rename or merge; repeatable")
    group.add_argument("--drop", action="append", metavar="CLASS", help="a class that is no defect; repeatable")
    group.add_argument(
        "--unlabelled", choices=["skip", "sound"], help="what an image without labels is (default: skip)"
    )
    group.add_argument("--split-file", metavar="FILE", help="a file from `weld-mm data split`, if not in the folder")
    add_film_options(group)


def add_film_options(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--pixel-size", type=float, metavar="MM", help="millimetres a pixel")
    group.add_argument("--polarity", choices=["auto", "voids-dark", "voids-bright"], help="film has its voids dark")
    group.add_argument("--films", metavar="FILE.csv", help="each film's weld, thickness, pixel size and more")


def given_data_options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in DataOptions.__struct_fields__ if (value := vars(args).get(name)) is not None}
    return given | ({"rename": dict(given["rename"])} if "rename" in given else {})


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm"], help="for several processes")
    # torch.distributed.launch passes this, and sets it in the environment too.
    parser.add_argument("--local-rank", "--local_rank", help=argparse.SUPPRESS)
    add_config_overrides(parser)


def add_config_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        type=_pair,
        default=[],
        metavar="KEY=VALUE",
        help="override config values, as in train_dataloader.batch_size=4",
    )


def add_own_modules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", help="for a checkpoint with parts of your own: the config that imports them")


def import_own_modules(args: argparse.Namespace) -> None:
    if args.config:
        from weld_mm.engine.config import load_config

        load_config(args.config)


def config_overrides(args: argparse.Namespace) -> dict[str, Any]:
    from mmengine.config import DictAction

    try:
        overrides = {key: DictAction._parse_iterable(value) for key, value in args.cfg_options}
    except AssertionError as error:
        raise UserError(f"--cfg-options: {error}") from None
    return overrides | ({"launcher": args.launcher} if vars(args).get("launcher") else {})


@contextmanager
def logs_to_stderr(as_json: bool) -> Iterator[None]:
    """With --json, standard output holds that JSON alone."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        yield


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=1))
