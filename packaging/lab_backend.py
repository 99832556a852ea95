"""Lets pip install slurry-lab from the top of the repository, as from a plain git URL, by building analysis/."""

import os

from setuptools.build_meta import *  # noqa: F403

os.chdir("analysis")
