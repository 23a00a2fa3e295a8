"""From a customer table to named segments."""

from typing import Any

from keenmeans._tables.model import Model
from keenmeans._tables.model.baseline import baseline_of
from keenmeans._tables.preparing.measures import measure_table
from keenmeans._tables.preparing.repeats import transaction_notes
from keenmeans._tables.preparing.source import Progress, Source, path_of, quietly
from keenmeans._tables.preparing.treatment import scale_all
from keenmeans._tables.result import Segmentation
from keenmeans._tables.segments.grouping import check_k, group
from keenmeans._tables.segments.naming import name_by_traits


def segment(
    source: Source, k: int | None = None, *, progress: Progress = quietly, **options: Any
) -> Segmentation:
    """Segment the rows of a file or DataFrame by their numeric measures.

    `k` is chosen from the data unless given. `progress` is told of each step. The other options:

    - `columns`: cluster on exactly these. `include`, `describe`, `ignore`: make these columns
      measures, categories, or neither.
    - `log`, `no_log`, `no_cap`, `no_scale`: columns whose treatment to change.
      `fill`: a mapping from column to the value that stands in for its missing ones.
    - `as_of`: the day that dates are counted to. Categories and dates count only when named.
    - `only`, `exclude`: the rows to use or leave out, as in `{"Country": ["UK", "IE"]}`.
    - `encoding`, `sheet`, `separator`, `decimal`, `date_order`: as for `read_table`.
    """
    check_k(k)
    progress("Reading")
    data = measure_table(source, options)
    X = scale_all(data.measures, data.values)
    grouping = group(X, k, progress)
    columns = [measure.name for measure in data.measures]
    names = name_by_traits(columns, grouping.centers, X, grouping.labels)
    model = Model(
        data.measures,
        grouping.centers,
        names,
        decimal=data.table.decimal,
        rules=data.rules,
        baseline=baseline_of(data.table, data.measures),
        time_zone=data.table.time_zone,
    )
    notes = data.notes + transaction_notes(data.table)
    return Segmentation(model, notes, data, grouping, path_of(source))
