"""weld-mm export"""

import argparse
from pathlib import Path

from weld_mm.cli import arguments


def add_to(verbs: arguments.Verbs) -> None:
    parser = arguments.add_verb(
        verbs, "export", "write a checkpoint as one ONNX file, for inspection without torch", run
    )
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument(
        "--images", nargs="+", type=Path, default=[], metavar="PATH", help="to check it on; default: the model's data"
    )
    arguments.add_own_modules(parser)


def run(args: argparse.Namespace) -> None:
    from weld_mm.export.onnx_file import export

    arguments.import_own_modules(args)
    exported = export(args.checkpoint, args.out, args.images)
    parity = exported.parity
    print(
        f"Wrote {args.out}. On {parity.images} images of {exported.compared_on}, {parity.calls} calls agree with the "
        f"checkpoint's, to an IoU of {parity.iou:.3f} and a score within {parity.score_gap:.1e}."
    )
