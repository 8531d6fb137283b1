"""Run the command as `python -m counterplay`."""

from counterplay.cli import main

raise SystemExit(main())
