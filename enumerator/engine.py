"""Everything that is known about one problem's programs, shared by the ways of searching them."""

import numpy as np

from dsl.interpreter import Scope
from dsl.rules import reachable
from enumerator.bank import Bank
from enumerator.bodies import banks_of_bodies
from enumerator.catalogue import Catalogue
from enumerator.layout import Layout
from enumerator.lengths import Lengths
from enumerator.listing import Listing
from enumerator.plan import Plan, View
from enumerator.result import Problem
from enumerator.shelf import Shelf
from enumerator.watch import Watch


def open_bank(problem: Problem, watch: Watch, view: View = View.RIGHT, kind: type[Bank] = Bank) -> Bank:
    language = problem.language
    measure = language.measure(problem.cost)
    names = {child for production in language.alternatives for child in production.children}
    watch.reserve(problem.sample.table.cells.nbytes + 40 * len(problem.sample))  # the rows, sorted by class
    watch.check()
    layout = Layout(
        problem.sample, problem.weights, by_class="LABEL" in names or len(language.schema.classes) <= 2
    )
    table, reference = layout.sample.table, language.reference
    plan = Plan(language, measure, Scope(table, reference), view)
    # A sub-program may run on the reference rows too, so its thresholds must separate those as well.
    seen = (
        table
        if reference is None
        else type(table)(table.schema, np.hstack([table.cells, reference.table.cells]))
    )
    test = language.tests
    on_rows = any(sort.symbol is test and sort.view is View.TRUTH for sort in plan.sorts)
    listing = Listing(measure, seen)
    lengths = Lengths(plan, listing, Catalogue(test, table, measure, watch) if on_rows else None)
    bank = kind(lengths, layout, watch)
    bank.bodies = banks_of_bodies(bank)
    return bank


def last_new_length(bank: Bank, work: int) -> int | None:
    """The last length at which a program behaves in a new way, if this much more work can show it."""
    sorts = list(
        dict.fromkeys(sort for root in bank.plan.roots for sort in reachable(root, lambda s: s.children))
    )
    longest, limit = bank.lengths.longest, bank.watch.work + work
    if any(not sort.forms and longest[sort] == np.inf for sort in sorts):
        return None
    while True:
        last = {s: _last_level(bank.shelf(s)) if s.forms else int(longest[s]) for s in sorts}
        needed = {
            s: max(f.length + sum(last[c] for c in f.children) for f in s.forms) for s in sorts if s.forms
        }
        behind = [
            sort
            for sort in needed
            if bank.shelf(sort).banked < max(needed[sort], bank.lengths.shortest[sort])
        ]
        if not behind:
            return max(last[root] for root in bank.plan.roots)
        sort = min(behind, key=lambda sort: bank.shelf(sort).banked)
        level = bank.shelf(sort).banked + 1
        # A gate's work is by the word, and a call's by the row.
        each = 20 + (10 * len(bank.layout) if sort.forms and not sort.gated else 4 * bank.layout.words)
        if bank.watch.work + each * bank.count_candidates(sort, level) > limit or not bank.keeps(sort, level):
            return None


def _last_level(shelf: Shelf) -> int:
    return shelf.stops.index(shelf.stops[-1]) if shelf.stops else 0
