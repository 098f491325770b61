"""The same as `weld-mm train`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
