"""scrapyd-deploy builds its egg through this file; everything else is in pyproject.toml."""

from setuptools import setup

setup()
