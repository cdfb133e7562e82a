# %% [markdown]
# # 3. Nonuniform learning
#
# **Question.** A language that can say anything has infinite VC dimension, so no number of rows is enough to
# learn it. How can MDL learn in such a language all the same?
#
# With `if` and `==`, the language `arithmetic` can label any finite set of integers in any way. But its
# programs of at most L bits number at most 2^L, so they shatter at most L points. The language is a union of
# ever larger classes, each of finite dimension.
#
# MDL returns the shortest program that fits. That is never longer than the target h, so only programs of up
# to |h| bits can mislead it, and (|h|·ln 2 + ln(1/δ))/ε rows rule out the bad ones. The number of rows
# depends on the target, which is what *nonuniform* means. The learner is never told |h|.

# %%
import numpy as np
import pandas as pd
from course import band, check, panels, save, size

from dsl import Column, Language, Schema
from mdl import MDLClassifier, pac

EPSILON, DELTA, LONGEST = 0.05, 0.1, size(25, 21)
schema = Schema((Column("n", "numeric", whole=True),))
numbers = np.arange(-24, 25)[:, None]

# One shortest program for each way of labelling these integers, in order of length.
shortest = pac.behaviours(Language.load("arithmetic").bind(schema), numbers, LONGEST)
labellings, listed = np.array(list(shortest)), list(shortest.values())
bits = np.array([program.bits for program in listed])

lengths = range(8, LONGEST + 1)
near_zero = abs(numbers[:, 0]) <= size(10, 5)
dimensions = [len(pac.largest_shattered(labellings[bits <= L][:, near_zero])) for L in lengths]
check("the VC dimension keeps growing", dimensions[0] < dimensions[len(lengths) // 2] < dimensions[-1])
check("it never exceeds L", all(d <= L for d, L in zip(dimensions, lengths, strict=True)))

# %% [markdown]
# ## The experiment
# With that list in hand, MDL is a look-up: take the first labelling that fits. We confirm that it finds a
# program as short as the real search does, and then use it for thousands of samples. At each length we try
# several targets and keep the hardest.


# %%
def mdl(X, y):
    return listed[(labellings[:, X[:, 0] - numbers.min()] == y).all(axis=1).argmax()]


rng, uniform = np.random.default_rng(0), pac.Finite(numbers)
X = uniform(rng, 40)
y = X[:, 0] % 2 == 0
searched = MDLClassifier("arithmetic", schema=schema, exact=True).fit(X, y).program_
check(f"the look-up is as short as the search's {searched}", mdl(X, y).bits == searched.bits)

labelling_of = {program: np.array(labelling) for labelling, program in shortest.items()}
sizes = np.unique(np.geomspace(1, 400, size(28, 10)).astype(int))


def run(target):
    def error(found):
        return (labelling_of[found] != labelling_of[target]).mean()

    return pac.experiment(uniform, target, mdl, sizes, trials=size(100, 40), error=error)


hardest = {}
for L in size([8, 11, 13, 15, 17, 19, 21, 23, 25], [8, 15, 21]):
    runs = {listed[i]: run(listed[i]) for i in rng.permutation(np.flatnonzero(bits == L))[: size(6, 3)]}
    target = max(runs, key=lambda h: runs[h].sample_size(EPSILON, DELTA).value)
    hardest[L] = runs[target]
    print(f"{L} bits: {hardest[L].sample_size(EPSILON, DELTA).value:3} rows for {target}")

needed = pd.DataFrame([trials.sample_size(EPSILON, DELTA) for trials in hardest.values()], list(hardest))
occam = [pac.sample_size.occam(L, EPSILON, DELTA) for L in hardest]
check("longer targets need more rows", needed.low.iloc[-1] > needed.high.iloc[0])
check("the rows stay under a line in |h|", (needed.value <= occam).all())

# %%
figure, (left, middle, right) = panels(3)
left.plot(lengths, dimensions, "o-", drawstyle="steps-post")
left.set(xlabel="L (bits)", ylabel="integers shattered", title="VC dimension grows with L")
for m in (sizes[sizes >= wanted][0] for wanted in (10, 25, 40)):
    rates = pd.DataFrame([trials.failure_rate(EPSILON).loc[m] for trials in hardest.values()], list(hardest))
    band(middle, rates, f"{m} rows")
middle.axhline(DELTA, color="k", linestyle="--", label="δ")
middle.set(xlabel="|h| (bits)", ylabel="share of samples with error > 0.05", title="No one size serves all")
band(right, needed, "observed")
right.plot(list(hardest), occam, "k--", label="Occam's line")
right.set(xlabel="|h| (bits)", ylabel="rows needed", title="Each target has its own size")
for axes in (left, middle, right):
    axes.locator_params("x", integer=True)
middle.legend()
right.legend()
save(figure, "03_nonuniform")

# %% [markdown]
# ## What to notice
# - The dimension is far below L, because many programs mean the same and many bit strings are no program.
# - Each fixed number of rows serves the short targets and then fails on longer ones.
# - Occam's line is a ceiling for every distribution. Under this one MDL needs a fraction of it.
# - An experiment sees finitely many integers. That the growth never ends is what exercise 1 shows.
#
# ## Exercises
# 1. Write a program that is true on any given set of integers and nowhere else. What does each member cost?
# 2. Replace MDL by a learner that returns the *longest* listed program that fits. How many rows does it need
#    for the shortest target? Why does Occam's line for that target not cover it?
