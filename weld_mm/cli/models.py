"""weld-mm models"""

import argparse

from weld_mm.cli import arguments
from weld_mm.zoo import summary_of, zoo_configs


def add_to(verbs: arguments.Verbs) -> None:
    arguments.add_verb(verbs, "models", "list the zoo", run).add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    rows = [{"name": name, "summary": summary_of(path), "path": str(path)} for name, path in zoo_configs().items()]
    if args.json:
        arguments.print_json(rows)
        return
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        print(f"{row['name']:<{width}}  {row['summary']}")
