"""The same as `weld-mm data`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["data", *sys.argv[1:]]))
