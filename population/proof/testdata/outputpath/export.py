import sys
from pathlib import Path


def export(path: Path) -> None:
    with open(path, "w") as file:
        file.write("exported\n")


export(Path(sys.argv[1] if len(sys.argv) > 1 else "results/out.txt"))
