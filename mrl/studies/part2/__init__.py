"""The experiments of paper 2."""

import lazy_loader

# Importing a study imports PyTorch, which listing the studies should not wait for.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "experiment": [
            "compare_frames",
            "compute_frames_per_success",
            "compute_mean_return",
            "count_frames_to_return",
            "measure_frames_to_return",
        ],
        "false_alarms": ["HELD_OUT_TASKS"],
        "message_dqn": ["compute_action_frequencies"],
        "shipped_lander": ["train_lander"],
        "word_meanings": ["VERDICTS"],
    },
)

# Study name -> ("module:attribute" in this package, approximate run time on 2 cores).
CATALOGUE = {
    "message_dqn": ("message_dqn:STUDY", "4 minutes"),
    "additions": ("teaching:ADDITIONS_STUDY", "6 minutes"),
    "dead_bands": ("truthfulness:DEAD_BANDS_STUDY", "20 seconds"),
    "clusters": ("truthfulness:CLUSTERS_STUDY", "7 minutes"),
    "truthfulness": ("truthfulness:STUDY", "10 minutes"),
    "word_meanings": ("word_meanings:STUDY", "1 minute"),
    "teaching": ("teaching:STUDY", "31 minutes"),
    "schedules": ("teaching:SCHEDULES_STUDY", "4 minutes"),
    "listening": ("listening:STUDY", "41 minutes"),
    "listening_parts": ("listening:ABLATION_STUDY", "2 minutes"),
    "listening_elsewhere": ("listening_elsewhere:STUDY", "14 minutes"),
    "self_and_other": ("self_and_other:STUDY", "9 minutes"),
    "other_body": ("other_body:STUDY", "4 minutes"),
    "recovery": ("recovery:STUDY", "4 minutes"),
    "recovery_tuning": ("fine_tuning:STUDY", "7 minutes"),
    "false_alarms": ("false_alarms:STUDY", "50 seconds"),
    "student_tuning": ("tuning:STUDY", "3 minutes"),
    "teaching_tuning": ("tuning:TEACHING_STUDY", "5 minutes"),
    "caption_tuning": ("captions:TUNING_STUDY", "40 seconds"),
    "captions": ("captions:STUDY", "2 minutes"),
}
