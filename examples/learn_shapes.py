"""List a language of your own, learn with it, save the model, and compare it. docs/tutorial.md explains."""

import itertools
import random
import tempfile
from pathlib import Path

import pandas as pd
from shapes import every, some

from dsl import Language, Schema
from enumerator import programs
from mdl import MDLClassifier, compare, load

THINGS = list(itertools.product(["red", "green", "blue"], ["circle", "square", "star"]))


def paired(scene):
    """Each thing shares its colour with one of another shape."""
    return all(any(c == colour and s != shape for c, s in scene) for colour, shape in scene)


rng = random.Random(0)
X = pd.DataFrame({"scene": [frozenset(rng.sample(THINGS, rng.randint(2, 5))) for _ in range(120)]})
y = X.scene.map(paired).rename("paired")

language = Language.load(Path(__file__).with_name("shapes.lark"), primitives=[every, some])
for program in programs(language.bind(Schema.infer(X, y)), max_length=6):
    print(program.bits, program)

model = MDLClassifier(language).fit(X, y)
print(model.program_)

with tempfile.TemporaryDirectory() as folder:
    model.save(path := Path(folder, "paired.json"))
    again = load(path, primitives=[every, some])
new = pd.DataFrame({"scene": [frozenset(THINGS), frozenset(THINGS[:7])]})
print(again.predict(new))

comparison = compare(X, y, [language, "rules", "linear"], effort=0.3, n_jobs=2)
print(comparison)
