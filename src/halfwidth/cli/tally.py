"""What `predict` has to say about a file as a whole, gathered while its rows pass."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from halfwidth.cli import applying
from halfwidth.core import names
from halfwidth.core.findings import counted
from halfwidth.core.frames import quoted
from halfwidth.storage.model_file import Bundle


class Tally:
    def __init__(self, bundle: Bundle, *, exact_inputs: bool) -> None:
        self._bundle, self._exact_inputs = bundle, exact_inputs
        self.notes: list[str] = []
        self.rows = self._outside = self._with_gaps = 0
        self._gaps: Counter[str] = Counter()

    def add(self, X: pd.DataFrame, reasons: list[str] | None) -> None:
        empty = X.isna()
        self.rows += len(X)
        self._outside += sum(map(bool, reasons or ()))
        self._with_gaps += int(empty.any(axis=1).sum())
        self._gaps += Counter(empty.sum().to_dict())

    def messages(self) -> Iterator[str]:
        yield from self.notes
        everything = counted(self.rows, "row")
        if self._bundle.domain is None:
            yield "This model was saved without a domain, so in_domain is empty."
        if self._outside:
            yield f"Outside the data: {self._outside:,} of {everything}. The note column says why."
        if self._with_gaps:
            columns = quoted(names.short([name for name, _ in self._gaps.most_common()]))
            yield f"Empty inputs: {self._with_gaps:,} of {everything}, in {columns}."
        if self._exact_inputs and (errors := applying.training_errors(self._bundle)):
            yield (
                "These inputs were taken as exact. For readings as uncertain as the training "
                f"rows, give {applying.as_flags(errors)}"
            )
