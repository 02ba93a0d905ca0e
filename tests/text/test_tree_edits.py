import random

import pytest
import zss

from paraeval.core.items import Tree
from paraeval.readers.trees import parse_trees
from paraeval.text import tree_edits
from tests.support import data, lines


def oracle(one, other):
    return zss.simple_distance(
        one, other, lambda tree: list(tree.children), lambda tree: tree.label, lambda a, b: int(a != b)
    )


def random_tree(chance, depth):
    children = [random_tree(chance, depth - 1) for _ in range(chance.randint(0, min(depth, 3)))]
    return Tree(chance.choice("abc"), tuple(children))


@pytest.mark.parametrize("is_compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_distances_are_those_of_zss(is_compiled, monkeypatch):
    monkeypatch.setattr(tree_edits, "uses_kernels", lambda: is_compiled)
    chance = random.Random(0)
    pairs = [(random_tree(chance, 3), random_tree(chance, 4)) for _ in range(150)]
    pairs += [pairs[0], (pairs[1][1], pairs[1][1])]
    assert tree_edits.tree_distances(pairs) == [oracle(*pair) for pair in pairs]


def test_real_parses_equal_zss():
    references, exemplars = (
        parse_trees(name, lines(data(f"quora/parses/{name}.parses"))).trees for name in ("ref", "tgt")
    )
    assert len(references) == len(exemplars) == 3000
    pairs = list(zip(references, exemplars, strict=True))[:100]
    assert tree_edits.tree_distances(pairs) == [oracle(*pair) for pair in pairs]


@pytest.mark.parametrize("direction", [1, -1])
def test_a_tree_that_branches_to_one_side_takes_quadratic_steps(direction):
    tree = Tree("a")
    for _ in range(100):
        tree = Tree("a", (Tree("a"), tree)[::direction])
    assert tree_edits._steps(tree_edits._cheaper_walk((tree, tree), {"a": 0})) == (201 + 100) ** 2
