"""What to cite for a blend: the published models that had a share in it."""

from aggregation import references
from aggregation.methods.auto import recipes
from aggregation.methods.auto.panel import BIAS_MODEL
from aggregation.references import Reference

_SOURCES = {
    recipes.dawid_skene(0).title: references.DAWID_SKENE,
    recipes.SUBTYPES.title: references.EBCC,
    recipes.GUESSING.title: references.MACE,
    recipes.SCALE.title: references.GRADED_RESPONSE,
    BIAS_MODEL: references.CONFIRMATION_BIAS,
    # Runs that 0.1.0 stored also name these.
    "the confirmation-bias model": references.CONFIRMATION_BIAS,
    "DLA": references.DLA,
}


def named_in(summary: str) -> tuple[Reference, ...]:
    """A summary names each model with its share, and is all that a stored run keeps of them."""
    return tuple(source for title, source in _SOURCES.items() if f"{title} (" in summary)
