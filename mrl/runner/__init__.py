"""Runs any study: batches, workers, checkpoints, results files and statistics."""
