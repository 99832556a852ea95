"""Turns a study's folder into report.html and figures."""

from slurry_lab.report.page import write_report

__all__ = ["write_report"]
