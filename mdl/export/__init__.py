"""A program in forms that need no mdl-synth: Python and LaTeX. Drawings are in mdl.views."""

from mdl.export.latex import to_latex
from mdl.export.python import to_python
from mdl.export.sources import ExportError

__all__ = ["ExportError", "to_latex", "to_python"]
