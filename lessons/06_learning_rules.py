# %% [markdown]
# # 6. SRM++: paying for a learning rule
#
# **Question.** Nearest neighbour takes a line to describe, yet what it predicts takes the whole sample to
# write down. So it is never a short program, and SRM never finds it. Can a learner by description length
# compete?
#
# It can, if programs may read examples for free. SRM++ sets half of the rows aside as a **reference set**,
# and a program maps (reference set, x) to a class. Its bits now describe a way of learning and not its
# outcome, so their number stays the same as the sample grows. The other half of the rows is split as in SRM:
# training rows pick the best program of each length, and validation rows pick the length.

# %%
from functools import partial
from types import SimpleNamespace

import numpy as np
from course import band, check, panels, save, size
from sklearn.neighbors import KNeighborsClassifier

from dsl import Label, Language, Sample, Table, primitive
from mdl import SRMClassifier, SRMPlusPlusClassifier, pac


def spirals(rng, rows):
    """Two interleaved spirals in x0 and x1, and six columns of noise."""
    radius = 3 * np.pi * np.sqrt(rng.random(rows))
    angle = radius + np.pi * rng.integers(0, 2, rows)
    plane = np.c_[radius * np.cos(angle), radius * np.sin(angle)] + rng.normal(0, 0.3, (rows, 2))
    return np.c_[plane, rng.normal(0, 5, (rows, 6))]


def arm(X):
    return np.cos(np.arctan2(X[:, 1], X[:, 0]) - np.hypot(X[:, 0], X[:, 1])) > 0


X = spirals(np.random.default_rng(0), 400)
model = SRMPlusPlusClassifier(max_length=19).fit(X, arm(X))
print(f"SRM++ learns {model.program_}, in {model.program_.bits} bits.")
check("it reads the two columns that matter", str(model.program_).endswith("(x0, x1))"))

# %% [markdown]
# ## The experiment
# First SRM++ against SRM over trees, which must spell the spirals out, and against nearest neighbour, which
# cannot tell the noise from the signal.

# %%
learners = {"SRM++": model, "SRM": SRMClassifier(effort=0.2), "nearest neighbour": KNeighborsClassifier(1)}
sizes, run = size([40, 80, 160, 320, 640], [320]), partial(pac.experiment, test_rows=1000)
curves = {
    name: run(spirals, arm, learner, sizes, trials=size(8, 2)).learning_curve()
    for name, learner in learners.items()
}
ours, *others = (curve.value[320] for curve in curves.values())
check("on 320 rows SRM++ has less than half the error of the others", ours < min(others) / 2)

# %% [markdown]
# Now a rule of your own. Suppose that you believe in least squares. Write it as a primitive that reads the
# reference set, and give it a place in the grammar. The target is a halfspace over correlated columns, which
# suits it. How many more rows does SRM++ need than someone who knew that from the start?


# %%
def fit_line(X, y):
    weights = np.linalg.lstsq(np.c_[X, np.ones(len(X))], 2.0 * y - 1)[0]
    return SimpleNamespace(predict=lambda new: new @ weights[:-1] + weights[-1] > 0)


@primitive
def least_squares(rows: Table, reference: Sample) -> Label:
    return fit_line(reference.table.cells.T, reference.labels).predict(rows.cells.T)


grammar = Language.load("reference").text + '%extend vote: "least_squares" -> least_squares'
with_rule = SRMPlusPlusClassifier(Language(grammar, [least_squares]), max_length=10)


def correlated(rng, rows):
    return rng.normal(size=(rows, 16)) + 4 * rng.normal(size=(rows, 1))


def halfspace(X):
    return X[:, :8].sum(axis=1) > 0.9 * X[:, 8:].sum(axis=1)


X = correlated(np.random.default_rng(0), 400)
rule = with_rule.fit(X, halfspace(X)).program_
print(f"SRM++ learns {rule}, which costs {rule.bits} bits.")
check("the rule is chosen", str(rule) == "least_squares")

EPSILON, more_sizes = 0.1, size([30, 60, 120, 240, 480, 960], [30, 120, 480])
rivals = {"the rule alone": fit_line, "SRM++ with the rule": with_rule}
own = {
    name: run(correlated, halfspace, learner, more_sizes, trials=size(20, 4)).learning_curve()
    for name, learner in rivals.items()
}
alone, searched = (np.exp(np.interp(-EPSILON, -curve.value, np.log(curve.index))) for curve in own.values())
print(f"For an error of {EPSILON:.0%}, the rule needs {alone:.0f} rows and SRM++ {searched:.0f}.")
check("both get there", all(curve.value.iloc[-1] < EPSILON for curve in own.values()))
check("SRM++ needs more rows, but fewer than four times as many", alone < searched < 4 * alone)

# %%
figure, (left, right) = panels(2)
for axes, shown, ticks in ((left, curves, sizes), (right, dict(reversed(own.items())), more_sizes)):
    for name, curve in shown.items():
        band(axes, curve, name)
    axes.set(xlabel="rows", ylabel="error on new rows", xscale="log", ylim=(0, None))
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
right.annotate("", (searched, EPSILON), (alone, EPSILON), arrowprops={"arrowstyle": "<->", "linewidth": 2})
right.annotate(f"{searched - alone:.0f} more rows", (searched, EPSILON), (10, 8), textcoords="offset points")
left.set(title="Spirals among noise columns", ylim=(0, 0.72))
right.set_title(f"Your own rule, at {rule.bits} bits")
left.legend(loc="upper right")
right.legend()
save(figure, "06_learning_rules")

# %% [markdown]
# ## What to notice
# - On few rows SRM++ is no better than SRM: a quarter of 40 rows cannot tell which of thousands of rules
#   works.
# - Once the training rows can, its error drops to that of nearest neighbour on the right columns. SRM's tree
#   has to grow with every turn of the spirals.
# - Your rule costs the same few bits at every sample size, so choosing it takes a fixed number of rows.
# - The rest of the price is the split. The rule sees only the reference half, which moves its curve to the
#   right by a factor of two.
#
# ## Exercises
# 1. `refit=True` hands the chosen program every row. How much of the gap does that close, and what is lost?
# 2. Why must the training rows stay out of the reference set? Try 1-nearest-neighbour on random labels, with
#    the rows that it is scored on as its reference set.
