# UMT with three written wordings, to compare with three generated ones (--recipe umt --wordings 3).
extends: umt
schema: schemas/conll04_written.yaml
