# Table 3 of MRC4ERE++: the baseline with a pseudo question.
extends: mrc4ere
schema: schemas/conll04_pseudo.yaml
