"""The papers' experiments, one file each, with a verdict on every claim that they make."""

from counterplay.studies.records import Study, write_report
from counterplay.studies.runner import reproduce

__all__ = ["Study", "reproduce", "write_report"]
