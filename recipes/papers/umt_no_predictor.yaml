# Table 3 of UMT, "- GRP - LRP": every relation is asked.
extends: umt
predictor: none
unanswered_questions: 48
