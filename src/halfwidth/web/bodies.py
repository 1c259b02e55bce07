"""What the questions to a model take."""

from typing import Annotated, Any

from pydantic import Field

from halfwidth.core.arguments import check_level
from halfwidth.core.specs import checked_specs
from halfwidth.estimators.dispatch import pass_fail_targets
from halfwidth.storage.model_file import Bundle
from halfwidth.web.requests import Body
from halfwidth.workflows.exploring.profiles import Change
from halfwidth.workflows.predicting.batches import Asked


class Question(Body):
    level: Annotated[float, Field(gt=0, lt=1)] | None = None
    specs: dict[str, tuple[float | None, float | None] | bool] | None = None

    def asked(self, bundle: Bundle, *, typed: bool = False) -> Asked:
        pass_fail = pass_fail_targets(bundle.model)
        specs = checked_specs(self.specs, bundle.targets, pass_fail=pass_fail) if self.specs else {}
        return Asked(check_level(self.level or bundle.level), specs, typed=typed)

    def repeated(self, bundle: Bundle) -> dict[str, Any]:
        """For an answer, so that its figures are labelled with the question that they are for."""
        return {"level": check_level(self.level or bundle.level), "specs": self.specs or {}}


class Rows(Question):
    rows: list[dict[str, Any]]


class Setting(Question):
    row: dict[str, Any]
    held: list[str] = Field(default_factory=list)
    blocks: dict[str, str] = Field(default_factory=dict)


class Profile(Setting):
    """The rest are as for `profiles.profile`."""

    moved: list[str] = Field(default_factory=list)
    change: Change = "slid"
    kept: list[str] = Field(default_factory=list)
    curves: bool = True


class Contour(Setting):
    axes: list[str]


class Importance(Body):
    target: str
