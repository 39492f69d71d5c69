#!/usr/bin/env python
from humangap.cli import main

if __name__ == "__main__":
    main()
