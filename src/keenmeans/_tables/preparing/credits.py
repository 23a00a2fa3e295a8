"""Credit notes with a plus sign, which only the series of their number sets apart."""

import numpy as np
import pandas as pd

from keenmeans._tables import vocabulary as known
from keenmeans._tables.messages import Option, Refusal
from keenmeans._tables.preparing.filters import Filter, series_of
from keenmeans._tables.preparing.ledger import says
from keenmeans._tables.preparing.lines import Lines, first_rows, joint_codes
from keenmeans._tables.wording import pattern, phrase, quote

# These are judgements. Random ids have many series, and a shop takes back the lesser part.
MOST_SERIES, MOST_CREDITED = 20, 0.3
# A series undoes sales if this many of its rows, and this share, repeat a sale's customer and
# amount, and do so this many times as often as the sales repeat each other.
FEWEST_ECHOES, ECHO_SHARE, TIMES_USUAL = 3, 0.5, 3


def check_credit_notes(lines: Lines) -> None:
    numbered = [name for name in lines.spare if says(known.DOCUMENT_NUMBER, name)]
    for name in filter(None, [lines.ledger.order, *numbered]):
        column = lines.log.frame[name]
        if column.dtype.kind in "biufmM":
            continue
        codes = lines.order if name == lines.ledger.order else pd.factorize(column)[0]
        kinds, series = pd.factorize(series_of(column.iloc[first_rows(codes)].astype("str")))
        if 1 < len(series) <= MOST_SERIES:
            _check_series(lines, name, np.append(kinds, len(series))[codes], series.tolist())


def _check_series(lines: Lines, name: str, kinds: np.ndarray, series: list[str]) -> None:
    plus = lines.kept & (lines.value > 0)
    n_plus, n_all = (np.bincount(kinds[r], minlength=len(series)) for r in (plus, lines.kept))
    usual = set(phrase(series[n_plus[: len(series)].argmax()]).split())
    vouched = {value.lower() for value in lines.rules.values(Option.KEEP, name)}
    for at, label in enumerate(series):
        is_minor = n_plus[at] <= MOST_CREDITED * n_plus.sum() and 2 * n_plus[at] < n_plus.max()
        if not is_minor or 2 * n_plus[at] <= n_all[at] or label.lower() in vouched:
            continue
        rows = plus & (kinds == at)
        marks = set(phrase(label).split()) - usual
        if any(map(pattern(known.CREDIT_MARK).fullmatch, marks)) or _echoes(lines, rows, plus):
            chosen = Filter(name, [label])
            raise Refusal(
                t"{quote(name)} has numbers of the form {quote(label)} ({lines.worth(rows)}) that "
                t"may be credit notes, although their amounts are positive: give "
                t"{chosen.setting(Option.RETURNS)} to take them off, or "
                t"{chosen.setting(Option.KEEP)} if they are sales"
            )


def _echoes(lines: Lines, rows: np.ndarray, plus: np.ndarray) -> bool:
    if rows.sum() < FEWEST_ECHOES:
        return False
    sums = joint_codes(lines.customers.codes, pd.factorize(lines.value)[0])
    n_sales = np.bincount(sums, plus & ~rows)[sums]
    echoes, usual = n_sales[rows] > 0, np.mean(n_sales[plus & ~rows] > 1)
    return bool(
        echoes.sum() >= FEWEST_ECHOES and echoes.mean() >= max(ECHO_SHARE, TIMES_USUAL * usual)
    )
