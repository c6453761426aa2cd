# MRC4ERE++ on ACE05, which is licensed: give your own copy, in the DyGIE format, as --train_file and so on.
extends: mrc4ere_pp
dataset_name: null
schema: schemas/ace05.yaml
