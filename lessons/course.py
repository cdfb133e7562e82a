"""What the lessons share: their size, their checks and their figures."""

import os
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

T = TypeVar("T")

# Large type and thick lines for a projector, in colours that stay apart for colour-blind readers.
plt.rcParams.update({"font.size": 15, "legend.fontsize": 13, "lines.linewidth": 2.5, "lines.markersize": 7})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": 16})
plt.rcParams["axes.prop_cycle"] = plt.cycler(color=["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"])


def size(full: T, small: T) -> T:
    """`small` if LESSON_SMALL=1 is set, as it is in the tests."""
    return small if os.environ.get("LESSON_SMALL") == "1" else full


def check(claim: str, holds: Any) -> None:
    """Stop the lesson unless what it has just computed bears the claim out."""
    if not holds:
        raise AssertionError(f"This run does not show that {claim}.")
    print(f"Checked: {claim}.")


def panels(n: int) -> tuple[Figure, Any]:
    return plt.subplots(1, n, figsize=(1.5 + 4.8 * n, 5), layout="constrained")


def band(axes: Any, estimates: Any, label: str, x: Any = None) -> None:
    """Draw a frame of estimates as a line inside its confidence intervals."""
    x = estimates.index if x is None else x
    (line,) = axes.plot(x, estimates.value, "o-", label=label)
    axes.fill_between(x, estimates.low, estimates.high, color=line.get_color(), alpha=0.2, linewidth=0)


def save(figure: Figure, name: str) -> None:
    """Write the figure to the folder LESSON_FIGURES, or else to figures/ beside the lessons."""
    folder = Path(os.environ.get("LESSON_FIGURES") or Path(__file__).parent / "figures")
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / f"{name}.png", dpi=80)
    print(f"The figure is {folder / name}.png")
