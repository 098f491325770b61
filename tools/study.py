"""The same as `weld-mm study`."""

import sys

from weld_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["study", *sys.argv[1:]]))
