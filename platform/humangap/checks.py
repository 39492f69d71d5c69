"""What a task's own Python checks import. See docs/writing-tasks.md."""

from scoring.formats.actor_files import Unreadable, as_text, parse_xml
from scoring.metrics.base import Verdict

__all__ = ["Unreadable", "Verdict", "as_text", "parse_xml"]
