"""Point it at a site, get a clean table."""

__version__ = "0.1.0"
