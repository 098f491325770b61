"""The `weld-mm` command. Each verb's module imports what it needs only when it runs, so that help is instant."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from weld_mm import __version__
from weld_mm.cli import cost, data, demo, explain, export, inspect, models, study, test, train
from weld_mm.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("weld-mm", description="Finds weld defects in X-ray radiographs.")
    parser.add_argument("--version", action="version", version=f"weld_mm {__version__}")
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    for verb in (demo, train, test, study, explain, export, inspect, data, cost, models):
        verb.add_to(verbs)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the console cannot show must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse_args(arguments)
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError, FloatingPointError) as error:
        print(f"weld-mm: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as absent:
        print(f"weld-mm: this needs {absent.name}. `pip install` weld_mm with all its requirements.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("weld-mm: interrupted", file=sys.stderr)
        return 130
