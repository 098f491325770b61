"""The same as `weld-mm explain`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["explain", *sys.argv[1:]]))
