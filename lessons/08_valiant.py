# %% [markdown]
# # 8. Learning with an oracle
#
# **Question.** No one knows how to learn DNF efficiently from examples alone. What changes if the learner may
# ask questions?
#
# Valiant's learner takes a monotone DNF, which has no negations. It draws L positive examples. When one is
# not yet covered, it goes through the t flags and asks the oracle: is the target still certain to be true if
# I leave this flag open? What cannot be left open is a **prime implicant**, and becomes a term.
#
# So the hypothesis never says yes wrongly, and d implicants cost at most d·t questions. While the positives
# that it misses have mass above ε, each draw finds a new implicant with chance above ε. That can happen only
# d times, and Chernoff's bound makes L = (2/ε)·max(d, 4·ln(1/δ)) draws enough.

# %%
import numpy as np
import pandas as pd
from course import band, check, panels, save, size

from mdl import pac

FLAGS, EPSILON, DELTA = 14, 0.1, 0.05
domain, rng = pac.flags(FLAGS).rows, np.random.default_rng(0)


def random_target(d):
    """d different terms of six flags. None contains another, so they are the prime implicants."""
    terms = set()
    while len(terms) < d:
        terms.add(tuple(sorted(rng.choice(FLAGS, 6, replace=False))))
    columns = np.array(sorted(terms))
    return lambda X: X[:, columns].all(axis=2).any(axis=1)


def positives_of(target):
    return pac.Finite(domain[target(domain)])


# %% [markdown]
# ## The experiment
# First follow one run on a target of 12 implicants. Then, for several d, find how many examples were really
# needed. Error is the share of the positive rows that the hypothesis misses.

# %%
D = 12
target = random_target(D)
drawn = positives_of(target)(rng, pac.sample_size.valiant(D, EPSILON, DELTA))
seen, implicants, calls = range(0, len(drawn) + 1, size(2, 40)), [], []
for m in seen:
    oracle = pac.Oracle(target)
    found = pac.valiant(drawn[:m], oracle)
    implicants.append(len(found.terms))
    calls.append(oracle.calls)
print(f"{implicants[-1]} implicants in {calls[-1]} calls:", found)
check("the hypothesis never says yes wrongly", (found.predict(domain) <= target(domain)).all())
check("d implicants cost at most d·t calls", implicants[-1] <= D and calls[-1] <= D * FLAGS)


def rows_needed(d):
    target, promised = random_target(d), pac.sample_size.valiant(d, EPSILON, DELTA)
    sizes = np.geomspace(d, promised, size(12, 3)).round().astype(int)

    def learner(X, y):
        return pac.valiant(X, pac.Oracle(target))

    trials = pac.experiment(positives_of(target), target, learner, sizes, trials=size(50, 10))
    return trials.sample_size(EPSILON, DELTA)


counts = size([2, 4, 8, 12, 18, 24, 32], [2, 12])
needed = pd.DataFrame([rows_needed(d) for d in counts], counts)
promised = [pac.sample_size.valiant(d, EPSILON, DELTA) for d in counts]
check("L examples are enough", (needed.value <= promised).all())

# %%
figure, (left, middle, right) = panels(3)
left.plot(seen, implicants, drawstyle="steps-post", label="found")
left.axhline(D, color="k", linestyle="--", label="d")
left.set(xlabel="positive examples", ylabel="prime implicants", title="Implicants come early")
middle.plot(seen, calls, drawstyle="steps-post", label="used")
middle.axhline(D * FLAGS, color="k", linestyle="--", label="d·t")
middle.set(xlabel="positive examples", ylabel="oracle calls", title="Covered examples are free")
band(right, needed, "needed")
right.plot(counts, promised, "k--", label="L")
right.set(xlabel="prime implicants d", ylabel="positive examples", title="L against what was needed")
for axes in (left, middle, right):
    axes.legend()
save(figure, "08_valiant")

# %% [markdown]
# ## What to notice
# - The calls follow the implicants exactly: t for each, and none for an example that is already covered.
# - L is flat while 4·ln(1/δ) is above d, and linear in d after that. It does not depend on t at all.
# - L allows for new implicants turning up at the slowest rate, ε. Early on nearly every example brings one.
#
# ## Exercises
# 1. Take the oracle away, so that each uncovered example becomes a term as it is. What is the error after the
#    same examples?
# 2. Add 100 flags that the target ignores. What happens to the implicants found and to the calls?
