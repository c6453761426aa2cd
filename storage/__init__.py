"""What several folders need: opening files, writing them safely, and loading a checkpoint."""
