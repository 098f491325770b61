"""weld-mm inspect"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from weld_mm.cli import arguments
from weld_mm.data.options import DataOptions
from weld_mm.model_record import parse
from weld_mm.zoo import STARTER


class _WriteExampleRules(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, args: object, path: Any, option: str | None = None) -> None:
        example = Path(__file__).parents[1] / "inspection" / "example_rules.toml"
        try:
            with path.open("xb") as file:
                file.write(example.read_bytes())
        except OSError as error:
            parser.exit(2, f"weld-mm: {path} cannot be written: {error.strerror}\n")
        parser.exit()


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "inspect", "find and grade indications, and write a report to review", run)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="radiographs, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="run it again to resume")
    parser.add_argument(
        "--model",
        type=Path,
        default=STARTER,
        metavar="FILE",
        help="an exported model or a checkpoint; default: the starter",
    )
    parser.add_argument("--score-thr", type=arguments.share, metavar="X", help="default: the model's threshold")
    parser.add_argument("--rules", type=Path, metavar="FILE", help="acceptance limits, in TOML")
    parser.add_argument(
        "--example-rules", action=_WriteExampleRules, type=Path, metavar="FILE", help="only write a commented rule file"
    )
    parser.add_argument("--review", type=Path, metavar="FILE", help="grade with the corrections that the report saved")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    arguments.add_own_modules(parser)
    group = parser.add_argument_group("films")
    group.add_argument("--thickness", type=float, metavar="MM", help="of the metal")
    arguments.add_film_options(group)


def run(args: argparse.Namespace) -> int:
    with arguments.logs_to_stderr(args.json):
        # Films are shared among the cores, where these libraries' own threads would only spin against each other.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
        from weld_mm.inspection import Model, Rules, Verdict, inspect_paths

        options = parse(arguments.given_data_options(args), DataOptions, "A data option")
        rules = Rules.read(args.rules) if args.rules else None
        if args.model.suffix.lower() in (".pth", ".pt"):
            from weld_mm.engine.inspecting import model_of_checkpoint

            arguments.import_own_modules(args)
            model = model_of_checkpoint(args.model)
        else:
            model = Model.load(args.model)
        summary = inspect_paths(args.paths, args.out, model, rules, options, args.score_thr, args.review)

    counts = {str(verdict): summary.verdicts[verdict] for verdict in Verdict}
    for error in summary.errors:
        print(f"weld-mm: {error}", file=sys.stderr)
    if args.json:
        lists = {"errors": summary.errors, "notes": summary.notes}
        arguments.print_json(
            {"verdicts": counts, "indications": summary.indications, **lists, "report": str(summary.report)}
        )
    else:
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
        print(
            *summary.notes,
            f"{summary.indications} indications on {summary.verdicts.total()} films: {verdicts}.",
            sep="\n",
        )
        print(f"A qualified person decides. Open {summary.report}")
    return 2 * bool(summary.errors)
