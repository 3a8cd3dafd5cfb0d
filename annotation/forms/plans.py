from typing import Any

from django import forms

from aggregation.planning.cost import TERMS


class StudyForm(forms.Form):
    """The terms of a planned study. They are kept in the address, and change nothing stored."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, term in TERMS.items():
            field: Any = forms.IntegerField if term.kind is int else forms.FloatField
            self.fields[name] = field(
                label=term.title,
                help_text=term.help,
                min_value=term.least,
                max_value=term.most,
                required=False,
            )
