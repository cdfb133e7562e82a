"""Pictures of results, and the page that holds them. Nothing here uses pyplot or needs a display."""

from mdl.views.drawing import draw_tree
from mdl.views.page import to_html, to_page
from mdl.views.plot import plot_frontier

__all__ = ["draw_tree", "plot_frontier", "to_html", "to_page"]
