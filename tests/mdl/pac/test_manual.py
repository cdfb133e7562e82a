import re
from pathlib import Path


def test_the_examples_run_and_print_what_they_say(capsys):
    page = (Path(__file__).parents[3] / "docs" / "pac.md").read_text("utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*)", code, re.MULTILINE)
