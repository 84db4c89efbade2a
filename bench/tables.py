"""Plain-text tables."""


def print_table(header, rows):
    """The first column is aligned left and the others right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for label, *cells in lines:
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print("  ".join([label.ljust(widths[0]), *aligned]).rstrip())
    print()


def print_targets(targets):
    """Prints (name, result, target, met) rows, and returns whether all were met."""
    rows = [(*row, "met" if met else "MISSED") for *row, met in targets]
    print_table(("", "result", "target", ""), rows)
    return all(met for *_, met in targets)
