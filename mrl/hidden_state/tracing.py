"""Trace an episode of a macro-rules agent, together with the true states."""

from typing import NamedTuple

from mrl.hidden_state.engine.containers import NONE
from mrl.hidden_state.learners.macro_rules import Macro, MacroRulesAgent
from mrl.hidden_state.player import Player
from mrl.hidden_state.tasks.maze import ARROWS


def format_macro(macro: Macro) -> str:
    """Format a maze's (percept, action) rules as text, such as "9→ 10→ 8↓"."""
    return " ".join(f"{percept}{ARROWS[action]}" for percept, action in macro)


class TraceStep(NamedTuple):
    """One step of a traced episode."""

    state: int
    percept: int
    action: int
    macro: Macro  # the macro-rule that took the step; empty if a single rule did
    position: int  # the index of the step's rule in `macro`
    deleted: bool  # the episode deviated from `macro` at this step, which deleted it

    def __str__(self) -> str:
        rule = format_macro(((self.percept, self.action),))
        source = f"rule {self.position + 1} of {format_macro(self.macro)}"
        return f"{rule:4} {source if self.macro else 'single rule'}{', deleted' * self.deleted}"


def trace_episode(player: Player, learning: bool = True) -> list[TraceStep]:
    """Play one episode of `MacroRules` in a `TaskEnv` or `MazeEnv`, and record each step's rule.

    >>> from mrl.hidden_state import MacroRules, MazeEnv
    >>> print(trace_episode(Player(MacroRules(), MazeEnv("paper")))[-1])
    5↓   single rule
    """
    if not isinstance(player.agent, MacroRulesAgent) or "state" not in player.info:
        raise ValueError('trace_episode needs MacroRules, in an environment with info["state"]')
    agent, trace, t = player.agent, [], 0
    for step in player.iterate_episode(learning=learning):
        rules: Macro = ()
        macro, position, deleted = int(agent.episode.macro[t]), 0, False
        if macro != NONE:
            rules, position = agent.get_pairs(macro), int(agent.episode.position[t])
            deleted = position + 1 < len(rules) and not agent.macros.is_macro[macro]
        state = player.info["state"]
        trace.append(TraceStep(state, step.percept, step.action, rules, position, deleted))
        t = 0 if learning and step.reward > 0 else t + 1  # the agent's episode ends at a reward
    return trace
