"""Workers' attributes, coarse enough that no combination of them singles anyone out."""

import pandas as pd

from aggregation.groups.grouping import SMALLEST_GROUP, form_groups


def anonymous(attributes: pd.DataFrame, smallest: int = SMALLEST_GROUP) -> pd.DataFrame:
    """Band and pool each column, then blank cells until every row is like `smallest` - 1 others.

    A blank is a value too: the only worker with one would stand out. Later columns go first.
    """
    table = pd.DataFrame(
        {name: form_groups(attributes[name], smallest).astype("str") for name in attributes}
    ).fillna("")

    def alike() -> pd.Series:
        return table.groupby(list(table)).ngroup()

    def sizes() -> pd.Series:
        return (kinds := alike()).map(kinds.value_counts())

    for name in reversed(table.columns):
        table.loc[sizes() < smallest, name] = ""
    size = sizes()
    if lacking := -int((size < smallest).sum()) % smallest:
        # Only the blank rows can still be too few. Others join them, if possible from a large kind.
        kinds = alike()[size >= smallest]
        if size.max() - lacking >= smallest:
            joining = kinds[kinds == kinds.mode()[0]].sample(lacking, random_state=0)
        else:
            joining = kinds[kinds == kinds.value_counts().idxmin()]
        table.loc[joining.index] = ""
    return table.mask(table == "")
