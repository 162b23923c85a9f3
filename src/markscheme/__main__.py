"""`python -m markscheme`, which is the same as `grade`."""

import sys

from markscheme.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
