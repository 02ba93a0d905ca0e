import itertools
import pickle

from hypothesis import given, strategies

from paraeval.core.store import Store, grouped, in_order

batches = strategies.lists(strategies.lists(strategies.integers(0, 5), max_size=4), max_size=5)


@given(batches, strategies.integers(0, 20), strategies.integers(1, 3))
def test_a_store_reads_like_the_list_of_its_batches(batches, stop, step):
    expected = list(itertools.chain.from_iterable(batches))
    store = Store(batches)
    assert list(store) == [store[index] for index in range(-len(store), 0)] == expected
    assert list(store[:stop:step]) == expected[:stop:step]
    assert pickle.loads(pickle.dumps(store)) == expected


@given(batches)
def test_grouping_and_sorting_do_not_depend_on_the_batches(batches):
    numbers = itertools.count()
    keyed = [[(key, next(numbers)) for key in batch] for batch in batches]
    pairs = list(itertools.chain.from_iterable(keyed))
    keys = dict.fromkeys(key for key, _ in pairs)
    assert list(grouped(keyed)) == [(key, [value for other, value in pairs if other == key]) for key in keys]
    assert list(in_order(keyed)) == [value for _, value in sorted(pairs)]


def test_keys_with_one_hash_stay_apart():
    assert hash(-1) == hash(-2)
    assert list(grouped([[(-1, "a"), (-2, "b")], [(-1, "c")]])) == [(-1, ["a", "c"]), (-2, ["b"])]
