"""Self-models (§2.3), their components and their scores."""
