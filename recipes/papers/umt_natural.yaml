# Table 2 of UMT, "w/ NLGQ": five wordings generated from natural seeds.
extends: umt
schema: schemas/conll04_generated_natural.yaml
