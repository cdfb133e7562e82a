"""Which operators make the six concept types of Shepard, Hovland and Jenkins short?"""

import numpy as np
import pandas as pd

from dsl import Language
from mdl import census, truth_table

POSITIVE_ROWS = {
    "I": (0, 1, 2, 3),
    "II": (0, 1, 6, 7),
    "III": (0, 1, 2, 5),
    "IV": (0, 1, 2, 4),
    "V": (0, 1, 2, 7),
    "VI": (0, 3, 5, 6),
}
types = pd.DataFrame({name: np.isin(range(8), rows) for name, rows in POSITIVE_ROWS.items()})
sets = ["and,or", "and,or,xor", "and,iff", "implies", "xor"]
languages = [Language.from_operators(operators, leaves="TEST") for operators in sets]

found = census(languages, inputs=truth_table(3), targets=types, cost="TEST")
literals = found.to_frame().pivot(index="language", columns="concept", values="length")
print(literals)

print(census(["andor", "formula"], variables=3, cost="operators"))
