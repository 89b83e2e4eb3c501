"""The control model (§2.1, §2.2): a DQN, its training loop, and the behaviour policies."""
