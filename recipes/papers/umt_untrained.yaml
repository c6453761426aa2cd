# After Table 5 of UMT: Work_For stays out of training, to be asked afterwards through --schema.
extends: umt
schema: schemas/conll04_without_work_for.yaml
