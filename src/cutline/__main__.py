"""`python -m cutline`."""

from cutline.cli.main import main

main()
