"""The hyperparameters that the tuning studies search, and their ranges."""

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

LEARNER_SPACE = {  # a learner of Part I searches each of these that it has, unless it is None
    "epsilon": FloatDistribution(0.05, 1),
    "exploration_fraction": FloatDistribution(0.5, 0.95),
    "discount": FloatDistribution(0.6, 0.99),
    "initial_q_value": FloatDistribution(0.5, 1.5),
    "step_size": FloatDistribution(0.03, 0.8, log=True),
    "step_size_decay": FloatDistribution(0, 1),
    "td_lambda": FloatDistribution(0, 0.95),
    "update_interval": IntDistribution(4, 64, log=True),
    "on_policy": CategoricalDistribution((False, True)),
    "length": IntDistribution(1, 4),
    "fringe_depth": IntDistribution(2, 8),
    "significance_level": FloatDistribution(0.001, 0.5, log=True),
    "return_resolution": FloatDistribution(0.001, 0.02, log=True),
    "value_noise": FloatDistribution(0, 0.15),
    "trace_cutting": FloatDistribution(0, 1),
    "min_visit_count": IntDistribution(5, 80, log=True),
    "max_rule_length": IntDistribution(7, 21),
    "hidden_size": IntDistribution(32, 192, step=32),
    "n_envs": IntDistribution(4, 16, step=4),
    "n_steps": IntDistribution(32, 96, step=16),
    "n_epochs": IntDistribution(2, 12),
    "n_minibatches": CategoricalDistribution((1, 2, 4)),
    "learning_rate": FloatDistribution(0.001, 0.02, log=True),
    "gae_lambda": FloatDistribution(0.3, 0.95),
    "ent_coef": FloatDistribution(0, 0.05),
}

# Part II. Network sizes and the number of updates set the cost of a run, and are not searched.
DQN_SPACE: dict = {
    "state.rate": FloatDistribution(0.0008, 0.01, log=True),
    "state.input_scale": FloatDistribution(2.5, 8, log=True),
    "state.reward_scale": FloatDistribution(5, 25, log=True),
    "state.tau": FloatDistribution(0.04, 0.3, log=True),
    "state.discount": FloatDistribution(0.99, 0.998),
    "state.n_step": IntDistribution(1, 3),
    "state.step_cost": FloatDistribution(0.001, 0.01),
    "schedule.fall": FloatDistribution(0.01, 0.3, log=True),
}
PLAIN_DQN_SPACE: dict = {
    "state.rate": FloatDistribution(0.0003, 0.01, log=True),
    "state.reward_scale": FloatDistribution(2, 25, log=True),
    "state.discount": FloatDistribution(0.98, 0.998),
    "state.target_update_interval": IntDistribution(10, 200, log=True),
    "schedule.fall": FloatDistribution(0.02, 0.5, log=True),
}
MESSAGE_DQN_SPACE: dict = {
    "message.rate": FloatDistribution(0.001, 0.03, log=True),
    "message.reward_scale": FloatDistribution(0.3, 15, log=True),
    "message.discount": FloatDistribution(0.5, 0.97),
    "message.n_step": IntDistribution(1, 3),
    "schedule.message_warmup_fraction": FloatDistribution(0.03, 0.6, log=True),
}
LISTENER_SPACE: dict = {
    "listener.warmup_frames": IntDistribution(50, 800, log=True),
    "listener.imitation_frames": IntDistribution(2000, 8000, log=True),
}
FINE_TUNING_SPACE = {  # only frames count here, so the number of updates is searched too
    "state.rate": FloatDistribution(0.0003, 0.01, log=True),
    "state.tau": FloatDistribution(0.02, 0.3, log=True),
    "state.step_cost": FloatDistribution(0.001, 0.01),
    "schedule.fall": FloatDistribution(0.002, 0.1, log=True),
    "gradient_steps": IntDistribution(1, 6),
}
