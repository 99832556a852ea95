import sys

from slurry_lab.cli import main

sys.exit(main())
