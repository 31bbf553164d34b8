"""What a run needs of its source's rows, which depends on how they will be solved and graded."""

from collections.abc import Mapping
from typing import Any

from tripos.schema import graders

SETTINGS_OF_READING = ("solver", "judge", "judge_model", "no_images")
"""Runs that agree in these can share one reading of a source."""


class Needs:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self._judge = settings.get("judge") or graders.DEFAULT
        self.reference = bool(graders.BUILT_IN.get(self._judge, graders.Traits()).needs)
        """Whether a row with nothing to grade by is a fault. A user's grader may need nothing."""
        self.no_images = bool(settings.get("no_images"))

    def judge_sees_pictures(self, key: Mapping[str, Any]) -> bool:
        """Whether a judge model may be shown the problem that has this answer key."""
        name = self._judge
        if name == graders.DEFAULT:
            name = next((its for field, its in graders.BY_FIELD.items() if field in key), name)
        asks = graders.BUILT_IN.get(name, graders.Traits()).model
        is_asked = asks == "required" or (asks == "optional" and self.settings.get("judge_model"))
        return bool(is_asked) and not self.no_images
