import sys

if not sys.flags.safe_path:
    del sys.path[0]  # `python -m` puts the current folder there, and that is usually the root

from gddc.cli.main import main

main()
