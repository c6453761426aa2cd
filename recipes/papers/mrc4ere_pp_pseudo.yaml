# Table 3 of MRC4ERE++: pseudo questions in place of natural ones.
extends: mrc4ere_pp
schema: schemas/conll04_pseudo.yaml
