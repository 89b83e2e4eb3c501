"""The experiments of paper 1."""

import lazy_loader

# Importing a study imports Numba, which listing the studies should not wait for.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "benchmarks": ["DEFAULT_LEARNERS", "HELD_OUT_TASKS", "PUBLISHED_RETURNS", "RECALL_TASKS"],
        "budget": ["compare"],
        "mazes": ["CORRIDOR_LENGTHS", "REPEATED_MAZE_SEEDS"],
        "missing_steps": ["is_useless"],
        "problems": [
            "DEVELOPMENT_PROBLEMS",
            "HALLWAY_PROBLEMS",
            "HELD_OUT_PROBLEMS",
            "make_recall_pomdp",
        ],
        "readings": ["AMBIGUITIES", "INTERPRETATIONS", "SWEEPS", "select_interpretation"],
        "recurrent": ["get_cost_to_solve"],
        "table1": ["LITERAL_MACRO_RULES", "PAPER_STEPS", "make_paper_task"],
    },
)

# Study name -> ("module:attribute" in this package, approximate run time on 2 cores).
CATALOGUE = {
    "table1": ("table1:STUDY", "5 seconds"),
    "readings": ("readings:STUDY", "4 minutes"),
    "mazes": ("mazes:STUDY", "3 minutes"),
    "pomdps": ("benchmarks:POMDPS_STUDY", "4 minutes"),
    "benchmarks": ("benchmarks:STUDY", "8 minutes"),
    "unseen_benchmarks": ("benchmarks:HELD_OUT_STUDY", "2 minutes"),
    "recurrent": ("recurrent:STUDY", "50 minutes"),
    "learner_design": ("design:STUDY", "5 minutes"),
    "learner_tuning": ("tuning:STUDY", "3 minutes"),
    "recurrent_tuning": ("tuning:RECURRENT_STUDY", "30 minutes"),
}
