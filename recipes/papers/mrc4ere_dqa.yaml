# Table 2 of MRC4ERE++, "+ DQA": three wordings, and every relation is asked.
extends: mrc4ere_pp
predictor: none
unanswered_questions: 48
