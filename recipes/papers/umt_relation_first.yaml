# Table 4 of UMT: the sentence's relations are predicted before its subjects are known.
extends: umt
order: relation_first
