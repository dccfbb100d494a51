#!/usr/bin/env python
from operations.cli import main

if __name__ == "__main__":
    main()
