"""The same as `weld-mm export`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["export", *sys.argv[1:]]))
