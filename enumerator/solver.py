"""The best program within one length: run the kernels, and follow their choices back to a tree."""

from dsl.program import Tree
from enumerator.bank import CALL, Bank
from enumerator.contradictions import Contradictions
from enumerator.crew import Crew
from enumerator.inverse import Inverter
from enumerator.kernels.state import PIVOT, SPLIT, Choice
from enumerator.moves import Moves
from enumerator.notes import NO_CHOICE, Notes
from enumerator.plan import Sort
from enumerator.shards import Answer, Question, Shard, run_shards
from enumerator.translation import Translation
from enumerator.watch import Halt


class Solver:
    def __init__(self, bank: Bank, crew: Crew, without: frozenset[str]) -> None:
        self.bank, self.layout, self.watch, self.crew = bank, bank.layout, bank.watch, crew
        bank.calls.crew = crew
        self.moves = Moves(bank.lengths, without)
        self.translation = Translation(bank, self.moves, without)
        self._notes = Notes()
        self._inverters = {root: Inverter(bank, root) for root in bank.plan.values if "lookup" not in without}
        contradictions = Contradictions(self.layout)
        self.floor, self._care, self._certain = contradictions.floor(), self.layout.mask, 0
        if self.floor and bank.plan.always_answers and "cancelling" not in without:
            cancelled, self._certain = contradictions.cancelling()
            self._care = self.layout.mask_of(~cancelled)

    @property
    def fits_sooner(self) -> bool:
        """Whether look-ups find an exact fit at a small part of the cost of the least errors."""
        return bool(self._inverters) or any(step.kind == PIVOT for step in self.moves)

    def fit(self, length: int, expected: float) -> tuple[int, Tree] | None:
        """A program that makes no error, given that every shorter one does."""
        for inverter in self._inverters.values():
            if tree := inverter.fit(length):
                return 0, tree
        roots = [root for root in self.bank.plan.roots if root not in self._inverters]
        return self.best(roots, length, 1, expected) if roots else None

    def best(self, roots: list[Sort], length: int, bound: int, expected: float) -> tuple[int, Tree] | None:
        """The least errors within this length if under the bound, and the first program with them."""
        grammar = self.translation.grammar(roots, length)
        goals = [
            (
                self.translation.numbers[root],
                self.layout.goal(self.translation.natural[root.view], self._care),
            )
            for root in roots
        ]
        question = Question(goals, length, bound - self._certain, self.floor - self._certain)
        answers = run_shards(question, grammar, self._notes, self.crew, expected)
        self.watch.work += sum(answer.work for answer in answers) + 5 * CALL
        answer = min(map(_finished, answers), key=lambda answer: answer.choice.key)
        if answer.choice.key == NO_CHOICE:
            return None
        tracer = Shard(grammar, self._notes, self.watch)
        errors = (answer.choice.key >> 32) + self._certain
        return errors, self._follow(tracer, roots[answer.root], answer.choice)

    def _follow(self, tracer: Shard, sort: Sort, choice: Choice) -> Tree:
        passed = []
        for move in choice.path[: choice.depth]:
            passed.append(self.moves.of[sort][move])
            sort = passed[-1].sorts[0]

        def child(index: int, sort: Sort) -> Tree:
            goal, errors = choice.goals[2 * self.layout.span * index :], int(choice.errors[index])
            question = Question(
                [(self.translation.numbers[sort], goal)], int(choice.budgets[index]), errors + 1, errors
            )
            self._notes.begin()
            return self._follow(tracer, sort, _finished(tracer.ask(question)).choice)

        if choice.move < 0:
            tree = self.bank.shelf(sort).tree(choice.pivot)
        else:
            step = self.moves.of[sort][choice.move]
            if step.kind == SPLIT:
                test = self.translation.selections[step.sorts[0]].tree(
                    choice.ladder, choice.pivot, choice.mirrored
                )
                parts = [
                    test,
                    child(int(choice.mirrored), step.sorts[1]),
                    child(1 - choice.mirrored, step.sorts[2]),
                ]
            else:
                entries = [choice.outer, choice.pivot][3 - len(step.order) :]
                parts = [self.bank.shelf(s).tree(e) for s, e in zip(step.sorts, entries, strict=False)]
                parts.append(child(0, step.sorts[-1]))
            tree = step.form.tree(tuple(parts[step.order.index(i)] for i in range(len(parts))))
        for step in reversed(passed):
            tree = step.form.tree((tree,))
        return tree


def _finished(answer: Answer) -> Answer:
    if answer.halt:
        raise Halt(answer.halt)
    return answer
