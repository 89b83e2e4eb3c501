"""Checks for chapter 8's exercises."""

from collections.abc import Callable

import numpy as np

from mrl.exercises import Hint, check_cases, exercise


@exercise
def check_run_lengths(compute_run_lengths: Callable) -> str:
    """The lengths of the unbroken runs of a word, in order."""
    cases = [
        ([0, 1, 1, 0, 1, 0], [2, 1], "Count the runs of 1 in a plain list, and no run of 0."),
        ([1, 1, 1, 0], [3], "A run may begin at the very first frame."),
        ([0, 1, 0, 1, 1], [1, 2], "A run that lasts to the final frame counts too."),
        ([0, 0, 0], [], "A word that is never said has no runs."),
    ]
    for bits, lengths, hint in cases:
        actual = np.array(list(compute_run_lengths(bits.copy()))).tolist()
        if actual != lengths:
            raise Hint(f"{bits} should give {lengths}, not {actual}. {hint}")
    check_cases(
        "run_lengths", lambda bits: list(compute_run_lengths(bits)), "A run may have any length."
    )
    try:
        check_cases("run_lengths", lambda bits: list(compute_run_lengths(np.array(bits, bool))), "")
    except Hint:
        return "The teacher's words come as arrays, so give it `bits.astype(int).tolist()`."
    return "Now try it on the teacher's words."
