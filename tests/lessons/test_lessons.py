"""Every lesson in the folder runs at its small size, bears out its claims and ends in a figure."""

import re
import runpy
import sys
from pathlib import Path

import jupytext
import matplotlib
import matplotlib.pyplot as plt
import pytest
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[2]
LESSONS = sorted((ROOT / "lessons").glob("[0-9]*.py"))
every_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


def answers(lesson):
    return (lesson.parent / "answers" / f"{lesson.stem}.md").read_text("utf-8")


@pytest.fixture
def classroom(monkeypatch, tmp_path):
    monkeypatch.setenv("LESSON_SMALL", "1")
    monkeypatch.setenv("LESSON_FIGURES", str(tmp_path))
    monkeypatch.syspath_prepend(ROOT / "lessons")
    matplotlib.use("agg")
    with matplotlib.rc_context(), threadpool_limits(1):
        yield tmp_path
    plt.close("all")
    sys.modules.pop("course", None)  # so that the next lesson sets the style again


@every_lesson
def test_it_runs_and_so_do_its_answers(lesson, classroom, capsys):
    names = runpy.run_path(str(lesson), run_name="__main__")
    assert "Checked: " in capsys.readouterr().out
    assert (classroom / f"{lesson.stem}.png").exists()
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in names["figure"].axes if axes.axison)
    for code in re.findall(r"```python\n(.*?)```", answers(lesson), re.DOTALL):
        exec(code, names)


@every_lesson
def test_it_opens_as_a_notebook_with_every_part(lesson):
    cells = jupytext.read(lesson).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for part in ("**Question.**", "## The experiment", "## What to notice", "## Exercises\n1. ", "\n2. "):
        assert part in prose
    assert "**1.**" in answers(lesson) and "**2.**" in answers(lesson)


@every_lesson
def test_it_is_in_the_gallery_and_the_list(lesson):
    gallery = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    assert f"python lessons/{lesson.name}" in gallery and f"(gallery/{lesson.stem}.png)" in gallery
    assert (ROOT / "docs" / "gallery" / f"{lesson.stem}.png").exists()
    assert lesson.name in (lesson.parent / "README.md").read_text("utf-8")
