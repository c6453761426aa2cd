# Table 2 of MRC4ERE++, "+ RP + OBQ": the one best wording answers.
extends: mrc4ere_pp
vote: best
