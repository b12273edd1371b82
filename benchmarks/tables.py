"""Prints results as the docs hold them."""


def print_table(heading, rows, digits=1):
    for row in (heading, ["---"] * len(heading), *rows):
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
