# Table 2 of MRC4ERE++, "+ RP": one wording, with the relation predictor.
extends: mrc4ere_pp
wordings: 1
