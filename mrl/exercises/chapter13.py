"""Checks for chapter 13's exercises."""

import numpy as np

from mrl.exercises import Hint, exercise
from mrl.self_model import Teacher

# The ranges of the angle and the spin, and what to say. Each is also tried mirrored.
POLES = [
    ((0.1, 0.2), (0.5, 1.5), [False, True], "A falling pole needs the cart under it."),
    ((0, 0.02), (-1.5, -1), [True, False], "It leans one way and swings the other. Use the spin."),
    ((0.15, 0.2), (-0.02, 0.02), [False, True], "It leans far and barely moves. Use the angle."),
    ((0, 0.001), (-0.001, 0.001), [False, False], "Leave a dead band on both sides of upright."),
]


@exercise
def check_pole_teacher(teacher: Teacher) -> str:
    """Two words that tell a CartPole which way to push, by where its pole is heading."""
    if not hasattr(teacher, "words"):
        raise Hint("This is still a plain function. Name its words with @teacher(...) above it.")
    if teacher.words != ("push left", "push right"):
        raise Hint('The words are "push left" and "push right", in that order.')
    rng = np.random.default_rng(0)

    def get_messages(states: np.ndarray) -> np.ndarray:
        return teacher(np.repeat(states[:, None], 3, axis=1).astype(np.float32), rng)

    for angles, spins, bits, hint in POLES:
        states = np.zeros((50, 4))
        low, high = np.transpose([angles, spins])
        states[:, 2:] = rng.uniform(low, high, (50, 2)).round(4)
        if any(bits):  # where the cart is and how it moves must not outweigh the pole
            states[:, :2] = rng.uniform(-0.5, 0.5, (50, 2)).round(2)
        for side, expected in (states, bits), (-states, bits[::-1]):
            for state in side[(get_messages(side) != expected).any(axis=1)]:
                raise Hint(
                    f"For the observation {state.tolist()} the bits should be {expected}. {hint}"
                )
    states = rng.normal(0, [0, 0, 0.03, 0.1], (500, 4))
    if get_messages(states).all(axis=1).any():
        raise Hint("It sometimes says both words at once.")
    if (get_messages(states) != get_messages(-states)[:, ::-1]).any():
        raise Hint("Left and right are mirror images. Make the dead band as wide on either side.")
    return "It is ready for `train`."
