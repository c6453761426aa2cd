"""The container around `mrc-ere serve`, which runs as an Inference Endpoint or as a Space."""
