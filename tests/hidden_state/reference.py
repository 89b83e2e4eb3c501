"""Paper 1's two learners in plain Python, written from the paper with dicts, lists and tuples.

They share no code with the library. Given the same uniform numbers through `draw`, they make the
same choices, so the tests can compare every episode and every weight. The benchmarks time them.
"""

from collections import Counter, defaultdict
from statistics import fmean, geometric_mean

import numpy as np


def make_random_inputs(task, seed, episodes):
    """Return the starts and the uniform numbers that the library uses for this seed."""
    starts = task.starts[np.random.default_rng([seed, 0]).integers(len(task.starts), size=episodes)]
    return starts.tolist(), np.random.default_rng([seed, 1]).random


class TaskTables:
    """A task's tables as lists. A rule is a (percept, action) pair."""

    def __init__(self, task):
        self.next_state, self.goal = task.next_state.tolist(), task.goal.tolist()
        self.rules = [
            [(percept, action) for action, is_allowed in enumerate(allowed) if is_allowed]
            for percept, allowed in zip(
                task.percept.tolist(), task.action_mask.tolist(), strict=True
            )
        ]
        self.max_episode_steps = task.max_episode_steps


def spin_roulette(options, weight, draw):
    weights = [weight[option] for option in options]
    sample = draw() * sum(weights)
    for option, option_weight in zip(options, weights, strict=True):
        sample -= option_weight
        if sample < 0:
            return option
    return options[-1]


def train_profit_sharing(task, starts, draw, ratio):
    """Return the steps of each episode, and the weights."""
    tables, weight, steps = TaskTables(task), defaultdict(lambda: 1.0), []
    next_state, goal, rules, max_episode_steps = (
        tables.next_state,
        tables.goal,
        tables.rules,
        tables.max_episode_steps,
    )
    for state in starts:
        episode = []
        while not goal[state] and len(episode) < max_episode_steps:
            rule = spin_roulette(rules[state], weight, draw)
            episode.append(rule)
            state = next_state[state][rule[1]]
        if goal[state]:
            credit = 1.0
            for rule in reversed(episode):
                weight[rule] += credit
                credit *= ratio
        steps.append(len(episode))
    return steps, weight


class MacroRules:
    """`settings` is the library's `MacroRules`. A macro-rule is a tuple of rules."""

    def __init__(self, task, draw, settings):
        self.tables, self.draw, self.settings = TaskTables(task), draw, settings
        self.weight = defaultdict(lambda: 1.0)  # of rules and macro-rules alike
        self.macros, self.deleted = set(), set()
        self.headed_by = defaultdict(list)  # newest first
        self.stored_episodes, self.counts, self.frequent = [], Counter(), []
        self.max_length = 0

    def train(self, starts):
        return [self.run_episode(state) for state in starts]

    def run_episode(self, state):
        tables, weight, draw, settings = self.tables, self.weight, self.draw, self.settings
        next_state, goal, rules, max_episode_steps = (
            tables.next_state,
            tables.goal,
            tables.rules,
            tables.max_episode_steps,
        )
        episode, uses = [], []
        while not goal[state] and len(episode) < max_episode_steps:
            rule = spin_roulette(rules[state], weight, draw)
            headed_macros = self.headed_by[rule]
            selected = (
                spin_roulette([rule, *headed_macros], weight, draw) if headed_macros else rule
            )
            if selected is rule:
                episode.append(rule)
                state = next_state[state][rule[1]]
                continue
            start = len(episode)
            for rule in selected:
                if goal[state] or rule not in rules[state]:
                    if settings.delete and (settings.delete_at_goal or not goal[state]):
                        self.delete(selected)
                    break
                if len(episode) == max_episode_steps:
                    break
                episode.append(rule)
                state = next_state[state][rule[1]]
            uses.append((selected, start, len(episode)))
        if goal[state]:
            self.reinforce(episode, uses)
            self.combine(tuple(episode), uses)
            self.generate(episode)
        return len(episode)

    def reinforce(self, episode, uses):
        settings, weight, last = self.settings, self.weight, len(episode) - 1
        credit = [settings.ratio ** (last - i) for i in range(len(episode))]
        uncredited = (
            () if settings.inner_credit else {i for _, a, b in uses for i in range(a + 1, b)}
        )
        for i, rule in enumerate(episode):
            if i not in uncredited:
                weight[rule] += credit[i]
        for macro, start, end in uses:
            if settings.credit == "sum":
                weight[macro] += sum(credit[start:end])
            elif settings.credit == "first":
                weight[macro] += credit[start]
            elif end - start == len(macro) or end == len(episode):
                weight[macro] += credit[end - 1]

    def combine(self, episode, uses):
        settings, macros = self.settings, self.macros
        completed = [(m, a, b) for m, a, b in uses if b - a == len(m) and m in macros]
        if not completed or settings.combine == "never":
            return
        if settings.combine == "random":
            chosen, start, end = completed[int(self.draw() * len(completed))]
        else:
            chosen, start, end = completed[0 if settings.combine == "first" else -1]
        before = range(start - 1, max(start - self.max_length, -1), -1)
        after = range(end + 1, min(end + self.max_length, len(episode) + 1))
        earlier = ((a, b) for a in before for b in range(start + 1, end + 1))
        later = ((a, b) for b in after for a in range(start, end))
        partners = [
            next(((a, b) for a, b in spans if episode[a:b] in macros), None)
            for spans in (earlier, later)
        ]
        parents = []
        for a, b in filter(None, partners):
            if (settings.combine_both_ends or not parents) and self.create(
                episode[min(a, start) : max(b, end)]
            ):
                parents += [chosen, episode[a:b]]
        if not settings.keep_parents:
            for parent in parents:
                self.delete(parent)

    def generate(self, episode):
        settings = self.settings
        self.stored_episodes.append(episode)
        if len(self.stored_episodes) < settings.generation_interval:
            return
        for rules in self.stored_episodes:
            sequences = zip(*(rules[i:] for i in range(settings.generated_length)), strict=False)
            for sequence in (
                dict.fromkeys(sequences) if settings.count_once_per_episode else sequences
            ):
                self.counts[sequence] += 1
                if self.counts[sequence] == settings.min_count:
                    self.frequent.append(sequence)
        for sequence in self.frequent:
            self.create(sequence)
        self.stored_episodes = []
        if settings.reset_counts:
            self.counts, self.frequent = Counter(), []

    def create(self, macro):
        if macro in self.macros or (macro in self.deleted and not self.settings.regenerate):
            return False
        mean = {"first": lambda w: w[0], "arithmetic": fmean, "geometric": geometric_mean}
        self.weight[macro] = mean[self.settings.initial_weight](
            [self.weight[rule] for rule in macro]
        )
        self.macros.add(macro)
        self.headed_by[macro[0]].insert(0, macro)
        self.max_length = max(self.max_length, len(macro))
        return True

    def delete(self, macro):
        if macro in self.macros:
            self.macros.remove(macro)
            self.headed_by[macro[0]].remove(macro)
            self.deleted.add(macro)
