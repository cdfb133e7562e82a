"""CPU time of each feature, through the command line and through Python, on a small and a large table.

Run from the project's root: python -m benchmarks.features
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import mdl
from benchmarks.timing import timed
from dsl import Language, Schema
from enumerator import programs

PROGRAM = 'if n0 <= 0.3 then yes else if kind == "a" then no else yes'


def table(rows: int) -> pd.DataFrame:
    """Eight numbers, some missing, a category and three flags. The label is a rule with 10% flipped."""
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.normal(size=(rows, 8)).round(3)).add_prefix("n")
    frame.loc[random.random(rows) < 0.05, "n7"] = np.nan
    frame["kind"] = random.choice(list("abcde"), rows)
    frame[["f0", "f1", "f2"]] = random.random((rows, 3)) < 0.4
    truth = (frame.n0 > 0.3) & (frame.kind != "a") | (frame.n1 < -1) & frame.f0
    return frame.assign(y=np.where(truth ^ (random.random(rows) < 0.1), "yes", "no"))


def command(*arguments: str) -> float:
    before = os.times()
    subprocess.run([sys.executable, "-m", "mdl", *arguments], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def features(folder: Path, rows: int) -> dict[str, tuple[list[str], Callable[[], object]]]:
    """For each feature, its command and its call. One that has no command of its own has an empty one."""
    data, saved, page = (str(folder / name) for name in ("data.csv", "model.json", "page.html"))
    table(rows).to_csv(data, index=False)
    X, y = mdl.read_table(data)
    model = mdl.SRMClassifier().fit(X, y)
    model.save(saved)
    clean, language = model.predict(X), Language.load("tree").bind(model.schema_)
    one = ["--jobs", "1"]
    return {
        "start-up": (["--help"], lambda: None),
        "read": ([], lambda: mdl.read_table(data)),
        "bind": ([], lambda: Language.load("tree").bind(Schema.infer(X, y))),
        "list 30 programs": (
            ["list", data],
            lambda: [str(p) for p, _ in zip(programs(language), range(30), strict=False)],
        ),
        "score": (["score", data, PROGRAM], lambda: mdl.score(X, y, PROGRAM).bound),
        "frontier": (["frontier", data, *one], lambda: mdl.frontier(X, y)),
        "SRM, tree": (["learn", data, *one], lambda: mdl.SRMClassifier().fit(X, y)),
        **{
            f"SRM, {name}": ([], lambda name=name: mdl.SRMClassifier(name).fit(X, y))
            for name in ("rules", "dnf", "formula", "rectangle", "linear", "arithmetic")
        },
        "MDL, tree, clean labels": ([], lambda: mdl.MDLClassifier().fit(X, clean)),
        "SRM++": ([], lambda: mdl.SRMPlusPlusClassifier().fit(X, y)),
        "save and load": ([], lambda: (model.save(saved), mdl.load(saved))),
        "predict": (["predict", saved, data], lambda: model.predict(X)),
        "export a report": (["export", saved, "--out", page], lambda: model.export(page)),
    }


def main() -> None:
    sizes, columns = (300, 20_000), {}
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for name, (arguments, call) in features(Path(folder), rows).items():
                cells = columns.setdefault(name, [])
                cells += [f"{timed(call, 0.3)[0]:.3f}", f"{command(*arguments):.2f}" if arguments else ""]
                print(rows, name, *cells[-2:], file=sys.stderr)
    print("| Feature |", *(f"{way}, {rows:,} rows |" for rows in sizes for way in ("Python", "Command")))
    for name, cells in columns.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
