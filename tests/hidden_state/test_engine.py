"""Structs and containers, in Python and compiled, against Python's own containers."""

import copy
import pickle
import random

import numpy as np
import pytest

from mrl.hidden_state import LEARNERS, MazeEnv, Player, load_maze, train
from mrl.hidden_state.engine.containers import NONE, IntList, IntLists, Trie
from mrl.hidden_state.engine.structs import in_python
from mrl.hidden_state.learners.agent import CompiledAgent


def test_a_trie_is_a_dict_through_growth_and_removal():
    trie, expected, rng = Trie(root_count=3), {}, random.Random(0)
    for _ in range(8000):
        edge = rng.randrange(3), rng.randrange(-1, 2000)
        assert trie.find_child(*edge) == expected.get(edge, NONE)
        if edge not in expected:
            expected[edge] = trie.add_child(*edge)
        elif rng.random() < 0.5:
            trie.remove(expected.pop(edge))
    assert trie.child_count == len(set(expected.values())) == len(expected) > 2048
    assert trie.size < trie.child_count + 50  # removed nodes are used again


def test_lists_are_lists():
    lists, expected, rng = IntLists(2), {key: [] for key in range(0, 3000, 300)}, random.Random(0)
    for item in range(3000):
        key = rng.choice(list(expected))
        if expected[key] and rng.random() < 0.3:
            lists.remove(key, expected[key].pop(rng.randrange(len(expected[key]))))
        else:
            lists.prepend(key, item)
            expected[key].insert(0, item)
        assert lists.get(key).tolist() == expected[key]
    assert len(lists.get(1)) == len(lists.get(9999)) == 0


class AppendingAgent(CompiledAgent):
    """A compiled agent from outside the library, which holds a view while its list grows."""

    values: IntList
    first: int
    fail: bool

    def __init__(self, percept_count, action_count):
        super().__init__(percept_count, action_count)
        self.values = IntList()
        self.values.append(7)

    def choose(self, percept, allowed, rng):
        view = self.values.as_array()
        for _ in range(100_000):
            self.values.append(1)
        self.first = view[0]
        self.raise_if_failing()
        return 2

    @in_python
    def raise_if_failing(self):
        if self.fail:
            raise KeyError(self.values.size)


def test_compiled_code_grows_a_table_and_passes_on_pythons_errors():
    task = load_maze().task()._replace(starts=np.array([0]), max_episode_steps=1)
    agent = train(AppendingAgent, task, episodes=1, tests=0).agent
    assert (agent.first, agent.values.as_array().sum(), agent.learning) == (7, 100_007, True)
    agent.fail = True
    with pytest.raises(KeyError, match="200001"):
        train(lambda *_: agent, task)


@pytest.mark.parametrize("name", LEARNERS)
class TestEveryAgent:
    def test_it_refuses_a_task_of_another_size(self, name):
        task = load_maze().task()
        agent = train(LEARNERS[name], task, episodes=5, tests=0).agent
        for other in task._replace(percept=task.percept * 1000), load_maze("paper", 8).task():
            with pytest.raises(ValueError, match=r"= \(13, 4\)"):
                train(lambda *_: agent, other)
        player = Player(LEARNERS[name], MazeEnv("Maze10"))
        player.agent = agent
        with pytest.raises(ValueError, match=r"= \(13, 4\)"):
            list(player.iterate_episode())

    def test_a_copy_continues_identically_and_independently(self, name):
        task = load_maze().task()
        agent = train(LEARNERS[name], task, episodes=80, tests=0).agent
        agents = agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
        steps = {train(lambda *_, a=a: a, task, 80, tests=0).steps.tobytes() for a in agents}
        assert len(steps) == 1
