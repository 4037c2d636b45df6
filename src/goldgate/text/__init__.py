"""Matching text as a reader would: by words and by the values of numbers.

Most patterns here are strings, which `re` compiles on first use, to keep start-up quick.
"""

from goldgate.text.expected_facts import states
from goldgate.text.facts import mentions
from goldgate.text.forbidden_facts import reveals
from goldgate.text.normalize import fold

__all__ = ["fold", "mentions", "reveals", "states"]
