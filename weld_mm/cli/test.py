"""weld-mm test"""

import argparse
from pathlib import Path
from typing import Any

from weld_mm.cli import arguments


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "test", "score a checkpoint on whole films, or a classifier on tiles", run)
    parser.add_argument("config", help=arguments.CONFIG_HELP)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--split", choices=["train", "val", "test", "all"], help="default: test, or else val")
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="where to save the predictions")
    parser.add_argument("--show-dir", type=Path, metavar="DIR", help="draw every image here, not only the worst")
    parser.add_argument("--work-dir", type=Path, metavar="DIR", help="default: test/ beside the checkpoint")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    arguments.add_run_options(parser)
    arguments.add_data_options(parser, with_folders=True)


def run(args: argparse.Namespace) -> None:
    with arguments.logs_to_stderr(args.json):
        from weld_mm.engine.config import load_config

        overrides = arguments.config_overrides(args)
        config = load_config(args.config, overrides)

        from weld_mm.engine.test_run import TestOptions
        from weld_mm.engine.testing import evaluate

        data = arguments.given_data_options(args)
        options = TestOptions(data, overrides, args.split, args.work_dir, args.out, args.show_dir)
        result = evaluate(config, args.checkpoint, options)
    if result:
        (arguments.print_json if args.json else print_result)(result)


def print_result(result: dict[str, Any]) -> None:
    from weld_mm.scoring.scores import describe_figures
    from weld_mm.scoring.tile_scores import describe_tile_figures

    print(f"\n{result['model']} on {', '.join(result['data'])} ({result['split']})")
    if "metrics" in result:
        figures = [f"{name}: {value}" for name, value in result["metrics"].items()]
    elif "confusion" in result:
        figures = describe_tile_figures(result)
    else:
        speed = f"FPS: {result['fps']:.1f} whole images a second, from decoded pixels to joined calls"
        figures = [*describe_figures(result), speed]
    print(*figures, *result["notes"], *result["warnings"], sep="\n")
    print(f"The results are in {result['results_folder']}.")
