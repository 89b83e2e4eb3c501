"""Growable containers for compiled code: a table, a list, many small lists, and a trie."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mrl._checks import check_integer
from mrl.hidden_state.engine.compiling import compiled
from mrl.hidden_state.engine.structs import Array, Ints, Struct, get_members, in_python

NONE = -1


@compiled
def copy_array(source: Any, target: Any) -> None:
    """`target[:] = source`, which Numba would take a second to compile."""
    for index in range(len(source)):
        target[index] = source[index]


class Table(Struct):
    """A growable table. Each array of a subclass is a column, initialized to zero."""

    size: int
    capacity: int

    def __init__(self, size: int = 0, width: int = 0) -> None:
        """Start with `size` rows. A two-dimensional column has `width` elements in each row."""
        self.size, self.capacity = size, 1 << int(size + 512).bit_length()
        for name, array in self.get_columns().items():
            setattr(self, name, np.zeros((self.capacity, width)[: array.ndim], array.dtype))

    def get_columns(self: Any) -> dict[str, Array]:
        return {name: m for name, m in get_members(self.__class__).items() if isinstance(m, Array)}

    def add_row(self) -> int:
        if self.size == self.capacity:
            self.double_capacity()
        self.size += 1
        return self.size - 1

    def clear(self) -> None:
        self.size = 0

    @in_python
    def double_capacity(self) -> None:
        for name in self.get_columns():
            column = getattr(self, name)
            vars(self).setdefault("old_columns", []).append(column)  # compiled code may hold a view
            larger = np.zeros((2 * self.capacity, *column.shape[1:]), column.dtype)
            larger[: self.capacity] = column
            setattr(self, name, larger)
        self.capacity *= 2


class IntList(Table):
    data: Ints

    def append(self, item: int) -> None:
        row = self.add_row()
        self.data[row] = item

    def as_array(self) -> Ints:
        return self.data[: self.size]


class IntLists(Table):
    """A list for each key 0, 1, 2 and so on, with the newest item first. They share one pool."""

    start: Ints  # a key's list is pool[start:end], and can grow down to pool[min_start]
    end: Ints
    min_start: Ints
    pool: IntList

    def __init__(self, key_count: int) -> None:
        super().__init__(key_count)
        self.pool = IntList()

    def get(self, key: int) -> Ints:
        if key >= self.size:
            return self.pool.data[:0]
        return self.pool.data[self.start[key] : self.end[key]]

    def prepend(self, key: int, item: int) -> None:
        while self.size <= key:
            self.add_row()
        if self.start[key] == self.min_start[key]:  # move to the pool's end, at twice the capacity
            start, end, pool = self.start[key], self.end[key], self.pool
            self.min_start[key] = pool.size
            self.start[key] = pool.size + end - start + 1
            for index in range(2 * start - end - 1, end):
                pool.append(pool.data[index] if index >= start else NONE)
            self.end[key] = pool.size
        self.start[key] -= 1
        self.pool.data[self.start[key]] = item

    def remove(self, key: int, item: int) -> None:
        pool, previous = self.pool.data, NONE
        for index in range(self.start[key], self.end[key]):
            pool[index], previous = previous, pool[index]
            if previous == item:
                break
        self.start[key] += 1


class Trie(Table):
    """A tree of sequences. A row is a node: its parent's sequence, followed by `key`.

    The first rows are the roots. Children are found in a hash table with chaining.
    """

    parent: Ints
    key: Ints
    bucket: Ints  # the first node of each chain; 0 ends a chain, since no root is in one
    next_node: Ints  # in the same chain, or in the free list
    first_free: int
    root_count: int
    child_count: int  # the nodes that are not roots

    def __init__(self, root_count: int, width: int = 0) -> None:
        super().__init__(root_count, width)
        self.root_count = root_count

    def hash_edge(self, parent: Any, key: Any) -> Any:
        return (parent * 2_654_435_761 + key * 2_246_822_519 >> 22) & (self.capacity - 1)

    def find_child(self, parent: int, key: int) -> int:
        """Return the node that extends `parent` by `key`, or NONE."""
        node = self.bucket[self.hash_edge(parent, key)]
        while node:
            if self.parent[node] == parent and self.key[node] == key:
                return node
            node = self.next_node[node]
        return NONE

    def add_child(self, parent: int, key: int) -> int:
        node = self.first_free or self.add_row()
        self.first_free = self.next_node[node] if self.first_free else 0
        self.parent[node], self.key[node] = parent, key
        bucket = self.hash_edge(parent, key)
        self.next_node[node], self.bucket[bucket] = self.bucket[bucket], node
        self.child_count += 1
        return node

    def remove(self, node: int) -> None:
        """Free `node` for `add_child` to reuse. A subclass's columns are not reset."""
        links, index = self.bucket, self.hash_edge(self.parent[node], self.key[node])
        while links[index] != node:
            links, index = self.next_node, links[index]
        links[index] = self.next_node[node]
        self.next_node[node], self.first_free = self.first_free, node
        self.child_count -= 1

    @in_python
    def double_capacity(self) -> None:
        super().double_capacity()
        nodes = np.arange(self.root_count, self.size)  # a trie grows only when no node is free
        buckets = self.hash_edge(self.parent[nodes], self.key[nodes])
        order = np.argsort(buckets)
        nodes, buckets = nodes[order], buckets[order]
        is_first = np.diff(buckets, prepend=-1) > 0
        self.bucket[:], self.next_node[:] = 0, 0
        self.bucket[buckets[is_first]] = nodes[is_first]
        self.next_node[nodes[:-1]] = np.where(is_first, 0, nodes)[1:]

    def export_nodes(self, nodes: Any, columns: Iterable[str]) -> dict[str, Any]:
        """Return the edges and `columns` of `nodes`, which list each parent before its children."""
        new_index = np.zeros(self.size, np.int64)
        new_index[nodes] = np.arange(len(nodes))
        state = {name: getattr(self, name)[nodes] for name in ("key", *columns)}
        return state | {"parent": new_index[self.parent[nodes]]}

    def import_nodes(self, state: dict[str, Any], columns: Iterable[str]) -> None:
        """Fill a new trie from `export_nodes`. `state` may be corrupt, so parents are checked."""
        for parent, key in np.c_[state["parent"], state["key"]][self.root_count :].tolist():
            check_integer("parent", parent, minimum=0, maximum=self.size - 1)
            self.add_child(parent, key)
        for name in columns:
            column = getattr(self, name)[: self.size]
            column[:] = state[name].reshape(column.shape)
