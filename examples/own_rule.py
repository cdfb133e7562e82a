"""A learning rule of your own for SRM++: a primitive that reads the reference set.

Run it as a script. Its primitive also works with `mdl learn --learner srm++ --primitives own_rule.py`.
"""

import numpy as np

from dsl import Label, Language, Sample, Table, primitive
from mdl import SRMPlusPlusClassifier


@primitive
def nearest_direction(rows: Table, reference: Sample) -> Label:
    """The class whose reference rows point most nearly the same way as this row, or the opposite way."""
    scores = []
    for label in range(len(rows.schema.classes)):
        own = np.nan_to_num(reference.table.cells[:, reference.labels == label])  # cells are [column, row]
        direction = np.linalg.eigh(own @ own.T)[1][:, -1]
        scores.append(np.abs(direction @ np.nan_to_num(rows.cells)))
    return np.argmax(scores, axis=0)


grammar = Language.load("reference").text + '%extend vote: "nearest_direction" -> nearest_direction\n'
language = Language(grammar, [nearest_direction], "directions")

if __name__ == "__main__":
    # Each class lies along a line through the origin, so the classes' means say nothing.
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 240)
    lines = random.normal(size=(2, 30))
    X = lines[y] * random.choice([-1, 1], (240, 1)) + random.normal(0, 1.5, (240, 30))

    model = SRMPlusPlusClassifier(language, max_length=12).fit(X, y)
    print(model)
    assert str(model.program_) == "nearest_direction"
