# Table 3 of UMT, "- GRP": only the local relation predictor.
extends: umt
predictor: local
