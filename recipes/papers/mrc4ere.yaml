# Table 2 of MRC4ERE++, the baseline: one wording, and every relation is asked.
extends: mrc4ere_dqa
wordings: 1
