"""weld-mm cost"""

import argparse

from weld_mm.cli import arguments


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(verbs, "cost", "count parameters and multiply-adds", run)
    parser.add_argument("configs", nargs="+", metavar="CONFIG", help=arguments.CONFIG_HELP)
    parser.add_argument("--input-size", type=arguments.whole_number(32), metavar="PX", help="default: each config's")
    parser.add_argument("--classes", type=arguments.whole_number(1), metavar="N", help="default: each config's")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    with arguments.logs_to_stderr(args.json):
        from weld_mm.engine.config import load_config

        configs = [load_config(name) for name in args.configs]

        from weld_mm.study.cost import model_cost

        costs = [model_cost(config, args.input_size, args.classes) for config in configs]
    if args.json:
        arguments.print_json(costs)
        return
    width = max(len("Config"), *(len(cost["config"]) for cost in costs))
    print(f"{'Config':<{width}}  Input (px)   Parameters  Multiply-adds (G)  FLOPs (G)")
    for cost in costs:
        print(
            f"{cost['config']:<{width}}  {cost['input_size']:>10}  {cost['params']:>11,}  "
            f"{cost['macs'] / 1e9:>17.3f}  {cost['flops'] / 1e9:>9.3f}"
        )
