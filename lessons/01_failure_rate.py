# %% [markdown]
# # 1. Probably approximately correct
#
# **Question.** The theory promises that with m(ε, δ) rows a learner's error is above ε in at most a share δ
# of all samples. Is the promise kept, and with how much to spare?
#
# A learner can be unlucky: its sample may miss the part of the space that matters. So the promise has two
# numbers, ε for how wrong it may be and δ for how often it may be worse than that.
#
# - For a **ray** [r, ∞) the learner starts at the smallest positive row. It fails only when all m rows miss
#   the strip of mass ε next to r. That has chance (1 - ε)^m, so m = ln(1/δ)/ε is enough.
# - A **rectangle** has four such strips, each of mass ε/4, so m = (4/ε)·ln(4/δ).
# - There are 3^n + 1 **conjunctions** of n flags. A bad one survives m rows with chance at most (1 - ε)^m,
#   and adding up over all of them gives m = (ln(3^n + 1) + ln(1/δ))/ε.

# %%
from functools import partial

import numpy as np
from course import band, check, panels, save, size

from mdl import pac

EPSILON, DELTAS, TRIALS = 0.1, [0.5, 0.35, 0.2, 0.1, 0.05], size(1000, 60)

# Each learner stays inside its target, so the true error is the mass that it leaves out.
classes = {
    "rays": (
        {"distribution": pac.cube(1), "target": lambda X: X[:, 0] >= 0.4, "learner": pac.ray},
        lambda h: min(h.low[0], 1) - 0.4,
        pac.sample_size.rays,
    ),
    "rectangles": (
        {
            "distribution": pac.cube(2),
            "target": lambda X: (abs(X - 0.5) <= 0.4).all(1),
            "learner": pac.rectangle,
        },
        lambda h: 0.8**2 - (h.high - h.low).clip(0).prod(),
        partial(pac.sample_size.rectangles, 2),
    ),
    "conjunctions": (
        {
            "distribution": pac.flags(10, 0.95),
            "target": lambda X: X[:, 0] & X[:, 1],
            "learner": pac.conjunction,
        },
        None,  # the harness adds up all 1,024 rows
        partial(pac.sample_size.finite, 3**10 + 1),
    ),
}

# %% [markdown]
# ## The experiment
# Give each learner the rows that the theory asks for at each δ, many times over, and count the failures.
# Then give it fewer, to see where it really starts to fail.

# %%
trials, promised = {}, {}
for name, (problem, error, rows_for) in classes.items():
    promised[name] = [rows_for(EPSILON, delta) for delta in DELTAS]
    fewer = np.linspace(2, promised[name][-1], size(15, 4)).astype(int)
    trials[name] = pac.experiment(**problem, sizes=[*promised[name], *fewer], trials=TRIALS, error=error)
    print(f"{name}: {promised[name][-1]} rows promised at δ = 0.05;", trials[name].sample_size(EPSILON, 0.05))

rates = {name: trials[name].failure_rate(EPSILON, 0.999).loc[promised[name]] for name in classes}
check("no failure rate is significantly above δ", all((rate.low <= DELTAS).all() for rate in rates.values()))
exact = (1 - EPSILON) ** np.array(promised["rays"])
check("rays fail with chance (1 - ε)^m", ((rates["rays"].low <= exact) & (exact <= rates["rays"].high)).all())

# %%
figure, (left, right) = panels(2)
for name in classes:
    rate = trials[name].failure_rate(EPSILON)
    band(left, rate.loc[promised[name]], name, x=DELTAS)
    band(right, rate, f"{name} (theory: {promised[name][-1]})")
left.plot([0, 0.5], [0, 0.5], "k--", label="the promise")
left.set(xlabel="δ", ylabel="share of samples with error > 0.1", title="With m(0.1, δ) rows")
right.axhline(0.05, color="k", linestyle="--", label="δ = 0.05")
right.set(xlabel="rows", ylabel="share of samples with error > 0.1", title="With fewer rows")
left.legend()
right.legend()
save(figure, "01_failure_rate")

# %% [markdown]
# ## What to notice
# - Rays run just under the diagonal. Their argument gives nothing away except 1 - ε ≤ exp(-ε).
# - Rectangles and conjunctions hardly ever fail at the promised size. Their arguments add up the chances of
#   events that overlap, or that would not be failures by themselves.
# - Every curve on the right ends in an exponential tail: a much smaller δ costs only a few more rows.
#
# ## Exercises
# 1. Halve ε. Predict the rows that rays need at δ = 0.05, then measure them.
# 2. The promise for conjunctions holds for every distribution. Which chance p of a flag being true makes
#    this target hardest: 0.5, 0.95 or 0.999? Why?
