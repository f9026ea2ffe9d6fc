#!/usr/bin/env python
"""The same command as `secondread`."""

from secondread.cli import main

if __name__ == "__main__":
    main()
