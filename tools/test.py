"""The same as `weld-mm test`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
