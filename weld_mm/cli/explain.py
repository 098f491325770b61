"""weld-mm explain"""

import argparse
import sys
from pathlib import Path

from weld_mm.cli import arguments
from weld_mm.data.options import DataOptions
from weld_mm.model_record import parse


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "explain", "draw Grad-CAM++ maps of a classifier or of LF-YOLO", run)
    parser.add_argument("config", help=arguments.CONFIG_HELP)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="images, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--layer", metavar="NAME", help="such as backbone.blocks.2; default: the backbone's output")
    parser.add_argument("--features", action="store_true", help="draw that layer's feature maps too")
    parser.add_argument("--road", action="store_true", help="score a classifier's maps by ROAD")
    parser.add_argument("--seed", type=arguments.whole_number(0), default=0, help="for ROAD")
    parser.add_argument("--score-thr", type=arguments.share, metavar="X", help="default: the detector's threshold")
    parser.add_argument("--most-calls", type=arguments.whole_number(1), metavar="N", help="a film; default: all")
    parser.add_argument("--json", action="store_true")
    arguments.add_film_options(parser.add_argument_group("films"))


def run(args: argparse.Namespace) -> int:
    with arguments.logs_to_stderr(args.json):
        from weld_mm.data.inputs import find_images
        from weld_mm.data.loading import add_labels

        data = parse(arguments.given_data_options(args), DataOptions, "A data option")
        dataset = find_images(args.paths, data).dataset

        from weld_mm.engine.config import load_config
        from weld_mm.engine.hardware import tune_process
        from weld_mm.engine.models import checkpoint_for
        from weld_mm.explain import ClassifierExplainer, DetectorExplainer
        from weld_mm.explain.folder import ExplainOptions, FolderExplainer

        tune_process()
        explainer: ClassifierExplainer | DetectorExplainer
        if checkpoint_for(load_config(args.config), args.checkpoint).record.task == "classification":
            add_labels(dataset, data)
            explainer = ClassifierExplainer.load(args.checkpoint, args.layer)
        else:
            explainer = DetectorExplainer.load(args.checkpoint, args.layer)
        options = ExplainOptions(args.road, args.features, args.seed, args.score_thr, args.most_calls)
        result = FolderExplainer(explainer, options, args.out).explain(dataset)

    for error in result["errors"]:
        print(f"weld-mm: {error}", file=sys.stderr)
    if args.json:
        arguments.print_json(result)
    else:
        for row in result["road"] or []:
            deviation = "" if row["sd"] is None else f" ± {row['sd']:.3f}"
            print(f"ROAD, {row['class']}: {row['mean']:.3f}{deviation} (n {row['n']}); random {row['random_mean']:.3f}")
        maps = [row["empty_map"] for row in result["explanations"] if "picture" in row]
        print(f"{len(maps)} maps of {result['layer']}, {sum(maps)} of them empty, are in {args.out}.")
    return 2 * bool(result["errors"])
