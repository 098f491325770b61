"""The same as `weld-mm cost`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["cost", *sys.argv[1:]]))
