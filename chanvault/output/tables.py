"""Tables in plain text. Rich's own cut or fold their cells to fit 80 columns in a pipe, where whole lines matter."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from rich.cells import cell_len


def table(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> Iterator[str]:
    """Yield the lines. The columns that are not numbered in `left` are aligned to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = ((cell, " " * (width - cell_len(cell))) for cell, width in zip(row, widths, strict=True))
        yield "  ".join(cell + pad if n in left else pad + cell for n, (cell, pad) in enumerate(padded)).rstrip()
